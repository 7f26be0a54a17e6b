"""`--annotations`: labels of any format, as corrections to the survey."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from damage_inst.core.classes import DamageClass
from damage_inst.datasets.dataset import Entry
from damage_inst.io.files import relative_name
from damage_inst.survey.corrections import LabelCopy, correct, label_copies, save_copy
from damage_inst.survey.matching import real_path
from damage_inst.survey.photos import Photo
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import digest_of

log = logging.getLogger(__name__)


@dataclass
class Annotations:
    source: Path
    classes: list[DamageClass]
    entries: dict[Path, Entry]  # by the photo's path
    failures: dict[Path, str]  # of label files, and of photos that only the labels name


def read_annotations(source: Path, photos: Sequence[Path]) -> Annotations:
    """The labels in the file or folder `source`, for `photos`, or without any, for the photos they name."""
    from damage_inst.datasets.load import load_labels  # loads every format, which most runs don't need

    loaded = load_labels(source, photos or None, fill_boxes=True)  # whatever a person drew counts
    for note, count in loaded.notes.items():
        log.warning("%s: %s: %d.", source, note, count)
    entries = {real_path(entry.path): entry for entry in loaded.dataset.entries}
    # Labels may cover more than the photos that are given.
    failures = {} if photos else {real_path(each.path): each.message for each in loaded.failures}
    return Annotations(real_path(source), loaded.dataset.classes, entries, failures)


def apply_annotations(survey: Survey, labels: Annotations, replaced: Mapping[Path, Photo]) -> dict[Path, str]:
    """Turn what is new in `labels` into edits.

    Args:
        survey: Is changed, so call this in a transaction.
        labels: From `read_annotations`.
        replaced: Each path that holds another picture now, with the photo that it held.

    Returns:
        A sentence for each photo whose labels were made for the picture that it replaced.
    """
    place = relative_name(labels.source, survey.folder)
    copies, stale = label_copies(survey, place), {}
    survey.add_classes(*labels.classes)
    for photo in survey.photos():
        entry = labels.entries.get(photo.file.path)
        if entry is None or photo.file.page:
            continue
        digest = digest_of(
            [cls.name for cls in labels.classes],
            [(each.cls.name, each.segmentation) for each in entry.annotations],
        )
        copy = copies.get(photo.id)
        if copy and copy.digest == digest:
            continue
        former = replaced.get(photo.file.path)
        if former and former.id in copies and copies[former.id].digest == digest:
            stale[photo.file.path] = (
                f"{photo.file.path}: has been replaced since its labels were made, so they are not used. "
                "Label it again, or put the earlier picture back."
            )
            continue
        origin = f"the labels in {labels.source.name}"
        now = correct(
            survey, photo.id, entry.defects(), labels.classes, copy.labels if copy else None, origin
        )
        save_copy(survey, photo.id, place, LabelCopy(labels=now, digest=digest))
    return stale
