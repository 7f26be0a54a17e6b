"""The reviewed photos of a survey, as training data."""

import logging
from dataclasses import replace
from pathlib import Path

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import DamageClass, class_named, in_order
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import Annotation, Dataset, Entry
from damage_inst.survey.folder import open_survey

log = logging.getLogger(__name__)


def reviewed_photos(results: Path | str) -> list[tuple[Entry, list[DamageClass]]]:
    """Each photo that a person has reviewed, with its findings as labels, and the classes that they cover.

    Regions that are masked out are to be ignored. The folder `results` is only read, so it may be open in
    another process.
    """
    with open_survey(results, write=False) as survey:
        states = [state for photo in survey.photos() if (state := survey.state(photo.id)).reviewed]
    if not states:
        raise InputError(f"{results}: has no reviewed photo. Review or correct some first.")
    photos = []
    for state in states:
        file = state.photo.file
        if file.page or file.window:
            log.warning(
                "%s is left out: a dataset can't name a later page, or a part of an orthophoto.",
                state.photo.name,
            )
            continue
        file.check()
        labels = [
            Annotation(f.cls, f.outline.segmentation) for f in state.reported if f.cls in state.reviewed
        ]
        ignored = [region.segmentation for region in state.masked]
        photos.append((Entry(file.path, *file.size, labels, list(ignored)), state.reviewed))
    return photos


def reviewed_dataset(results: Path | str, classes: Names = ()) -> Dataset:
    """The photos that a person has reviewed, with their findings as labels. Those with none are negatives.

    Args:
        results: A results folder. It is only read, so it may be open in another process.
        classes: The dataset's classes; photos that were not reviewed for all of them are left out.
            By default, those that every reviewed photo was reviewed for.
    """
    photos = reviewed_photos(results)
    covered = {cls for _, own in photos for cls in own}
    with reading("The classes"):
        wanted = {class_named(name, covered) for name in name_list(classes)}
    if not wanted:
        wanted = covered.intersection(*(own for _, own in photos))
        if partly := covered - wanted:
            names = ", ".join(cls.name for cls in in_order(partly))
            log.warning("Left out, since only some of the photos were reviewed for it: %s.", names)
    entries = [
        replace(entry, annotations=[each for each in entry.annotations if each.cls in wanted])
        for entry, own in photos
        if wanted and wanted <= set(own)
    ]
    if not entries:
        raise InputError(f"{results}: no photo was reviewed for all of these classes. Name fewer.")
    return Dataset(in_order(wanted), entries)
