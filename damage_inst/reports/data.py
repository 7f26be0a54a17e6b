"""The plain data that every report is made from. It holds no rejected or doubtful finding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Points
from damage_inst.core.outline import Outline
from damage_inst.measure.grades import Grade, Rule
from damage_inst.measure.quality import PhotoQuality
from damage_inst.measure.scale import Scale
from damage_inst.reports.details import Details
from damage_inst.reports.surface_data import Comparison, Layout
from damage_inst.reports.units import UnitSystem

Cell = bool | float | str | None
REGISTER_SIZES = (
    *("length_mm", "width_max_mm", "area_mm2"),
    *("length_px", "width_max_px", "area_px"),
    *("width_max_is_bound", "width_max_uncertainty_mm", "width_max_uncertainty_px", "width_note"),
    *("extent_mm", "extent_px", "width_origin"),
)


class Lines(NamedTuple):
    """Of a slender finding, for each of its branches."""

    centrelines: list[Points]  # x, y in the photo
    profile: list[Points]  # the distance along it and the width there; in millimetres, if it has a scale


@dataclass(frozen=True)
class ReportedFinding:
    id: str
    defect: str  # the number of its entry in the register
    cls: DamageClass
    outline: Outline
    score: float | None
    status: str
    grade: Grade | None
    fields: Mapping[str, Cell]  # its measures, by the columns of defects.csv; read with `get`
    lines: Callable[[], Lines]  # unpacked on demand, as tables don't need them

    def mask(self) -> Defect:
        return self.outline.to_defect(self.cls)


@dataclass(frozen=True)
class ReportedPhoto:
    name: str
    key: str  # names its preview and its outlines in the page's folder
    path: Path  # of the original; nothing that is handed over may hold it
    page: int
    size: tuple[int, int]  # width and height
    element: str
    scale: Scale | None
    position: tuple[float, float] | None  # longitude and latitude
    taken: datetime | None
    quality: PhotoQuality | None
    remarks: Sequence[str]
    looked_for: Sequence[DamageClass]
    reviewed: Sequence[DamageClass]  # those that a person has been over the whole photo for
    findings: Sequence[ReportedFinding]
    rejected: int  # how many more a person has rejected
    masked: Sequence[Outline] = ()  # regions that a person has left out of the inspection
    window: Box | None = None  # the part of its file that it is, if that is a large raster

    @property
    def faults(self) -> Sequence[str]:
        """The reasons to take it again."""
        return self.quality.faults if self.quality else ()


@dataclass(frozen=True)
class RegisterEntry:
    """One piece of damage, however many photos show it."""

    defect: str  # such as C12
    element: str
    surface: str
    cls: DamageClass
    photos: Sequence[str]  # their names
    findings: Sequence[str]  # their ids
    sizes: Mapping[str, Cell]  # by the names in REGISTER_SIZES
    grade: Grade | None
    status: str
    note: str

    @property
    def grade_name(self) -> str:
        """Empty if it has none."""
        return (self.grade.name if self.grade else None) or ""


@dataclass(frozen=True)
class Report:
    title: str
    source: str  # the models and labels that the findings come from, in words
    classes: Sequence[DamageClass]
    rule: Rule | None
    photos: Sequence[ReportedPhoto]
    register: Sequence[RegisterEntry]
    failures: Sequence[str]  # a sentence for each file that was not inspected
    layout: Layout = field(default_factory=Layout)
    comparison: Comparison | None = None
    details: Details = field(default_factory=Details)
    units: UnitSystem = "si"
