"""A dataset: photos, their defects, and the classes that were looked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from damage_inst.core import rle
from damage_inst.core.classes import IGNORED, DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError
from damage_inst.core.spalls import include_bars
from damage_inst.io.photos import Pixels, read_photo


class Annotation(NamedTuple):
    """A defect while it is still compressed."""

    cls: DamageClass
    segmentation: rle.Rle
    score: float = 1.0


@dataclass
class Entry:
    """One photo of a dataset."""

    path: Path
    width: int
    height: int
    annotations: list[Annotation] = field(default_factory=list)
    ignored_runs: list[rle.Rle] = field(default_factory=list)
    source: str | None = None  # names the larger photo that this one was cut from, where that is known

    @staticmethod
    def of(path: Path, width: int, height: int, defects: Iterable[Defect]) -> "Entry":
        """A photo with these defects, which must lie inside it. Those of class `IGNORED` become regions."""
        entry = Entry(path, width, height)
        for defect in defects:
            runs = rle.encode(defect, width, height)
            if defect.cls == IGNORED:
                entry.ignored_runs.append(runs)
            else:
                entry.annotations.append(Annotation(defect.cls, runs, defect.score))
        return entry

    def drawn(self) -> list[Defect]:
        """The defects exactly as the file holds them."""
        decoded = (rle.decode(a.segmentation, a.cls, a.score) for a in self.annotations)
        return [defect for defect in decoded if defect]

    def defects(self) -> list[Defect]:
        """The defects as training, scoring and measuring see them: spalls include their bars."""
        return include_bars(self.drawn())

    def ignored(self) -> list[Defect]:
        """The regions that count for no class in a loss or a score, as cropped masks of class `IGNORED`."""
        decoded = (rle.decode(runs, IGNORED) for runs in self.ignored_runs)
        return [region for region in decoded if region]

    def pixels(self) -> Pixels:
        pixels = read_photo(self.path)
        require_size(self.path, (pixels.shape[1], pixels.shape[0]), (self.width, self.height))
        return pixels


@dataclass
class Dataset:
    """Of a class that is not in `classes`, a dataset says nothing."""

    classes: list[DamageClass]
    entries: list[Entry]


def require_size(photo: Path, actual: tuple[int, int], labelled: tuple[int, int]) -> None:
    if actual != labelled:
        turned = actual == labelled[::-1]
        fix = "Label the photo upright, as a viewer shows it." if turned else "Label it at its full size."
        raise InputError(
            f"{photo}: is {actual[0]}×{actual[1]}, but its labels are for {labelled[0]}×{labelled[1]}. {fix}"
        )
