"""Surfaces, their maps and the changes since an earlier survey, as the plain data that reports take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Points

if TYPE_CHECKING:
    from shapely import Geometry

Colour = tuple[int, int, int]
ChangeKind = Literal["new", "grown", "unchanged", "gone", "not seen"]


class Shape(NamedTuple):
    """A defect on its surface, each part of it once. x runs right, and y down."""

    area: "Geometry"  # polygons
    centrelines: "Geometry"  # lines; empty unless its class is slender


@dataclass(frozen=True)
class MappedDefect:
    """In the pixels of its surface's mosaic."""

    defect: str  # its number
    colour: Colour  # by its grade, or failing that its width or class
    lines: Sequence[Points]  # the centrelines of a slender defect
    rings: Sequence[Points]  # the outer edges and holes of any other
    label_at: tuple[float, float]  # a point on it: its widest, if it has one


@dataclass(frozen=True)
class ReportedSurface:
    """Several photos on one plane, or a raster. Paths count from the results folder."""

    name: str  # as `RegisterEntry.surface` has it
    element: str
    photos: Sequence[str]  # their names
    picture: str  # the finished map, with its numbers, legend and scale bar
    mosaic: str  # the photos alone, for a page that draws `defects` over them itself
    size: tuple[int, int]  # width and height of the mosaic
    mm_per_px: float | None  # of the mosaic
    defects: Sequence[MappedDefect]
    legend: Sequence[tuple[Colour, str]]
    remarks: Sequence[str]  # sentences, such as that its photos' scales disagree
    # A raster's own coordinates: the 3×3 map to them from the mosaic's pixels.
    to_ground: NDArray[np.float64] | None = None


class PhotoApart(NamedTuple):
    """A photo that shares its element with others and is on no surface, so its damage may count twice."""

    photo: str  # its name
    reason: str  # a sentence, the same for all photos that are apart for one cause


def _no_shape(defect: str) -> None:
    return None


@dataclass(frozen=True)
class Layout:
    surfaces: Sequence[ReportedSurface] = ()
    apart: Sequence[PhotoApart] = ()
    # From a defect's number, lone photos' too; None without a scale.
    # Defects with the same `RegisterEntry.surface` are in one frame, so their shapes may be united.
    shape_mm: Callable[[str], Shape | None] = _no_shape
    shape_degrees: Callable[[str], Shape | None] = (
        _no_shape  # as longitude and latitude, if it is on a raster
    )


@dataclass(frozen=True)
class Change:
    defect: str  # its number, in both surveys
    element: str
    cls: DamageClass
    change: ChangeKind
    reason: str  # a sentence
    before: Mapping[str, bool | float | str | None]  # by `REGISTER_SIZES`; empty if that survey lacks it
    after: Mapping[str, bool | float | str | None]


@dataclass(frozen=True)
class Comparison:
    """What `compare` found, with this survey as the later one."""

    earlier_title: str
    earlier_date: date | None  # of its first photo
    changes: Sequence[Change]  # new and grown ones first
