"""The reviewed photos of a survey, as training data."""

import logging
from pathlib import Path

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import class_named, in_order
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import Annotation, Dataset, Entry
from damage_inst.survey.folder import open_survey

log = logging.getLogger(__name__)


def reviewed_dataset(results: Path | str, classes: Names = ()) -> Dataset:
    """The photos that a person has reviewed, with their findings as labels. Those with none are negatives.

    Args:
        results: A results folder. It is only read, so it may be open in another process.
        classes: The dataset's classes; photos that were not reviewed for all of them are left out.
            By default, those that every reviewed photo was reviewed for.
    """
    with open_survey(results, write=False) as survey:
        states = [state for photo in survey.photos() if (state := survey.state(photo.id)).reviewed]
        with reading("The classes"):
            wanted = {class_named(name, survey.classes) for name in name_list(classes)}
    if not states:
        raise InputError(f"{results}: has no reviewed photo. Review or correct some first.")
    reviewed = [set(state.reviewed) for state in states]
    if not wanted:
        wanted = set.intersection(*reviewed)
        if partly := set.union(*reviewed) - wanted:
            names = ", ".join(cls.name for cls in in_order(partly))
            log.warning("Left out, since only some of the photos were reviewed for it: %s.", names)
    entries = []
    for state in (each for each in states if wanted and wanted <= set(each.reviewed)):
        file = state.photo.file
        if file.page:
            log.warning("%s is left out: a dataset can't name a later page of a file.", state.photo.name)
            continue
        file.check()
        labels = [Annotation(f.cls, f.outline.segmentation) for f in state.reported if f.cls in wanted]
        entries.append(Entry(file.path, *file.size, labels))
    if not entries:
        raise InputError(f"{results}: no photo was reviewed for all of these classes. Name fewer.")
    return Dataset(in_order(wanted), entries)
