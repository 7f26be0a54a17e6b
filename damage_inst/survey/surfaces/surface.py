"""A surface as it stands now: its photos, their places, and its scale."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from damage_inst.io.rasters import Ground
from damage_inst.measure.photo_scale import FOR_ALL_PHOTOS
from damage_inst.measure.scale import Scale
from damage_inst.placing import homography
from damage_inst.placing.layout import Place
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.tables import SurfaceTables

ALONE = Place(np.eye(3), 0)
_SCALES_AGREE = 0.05  # as a share of a length, unless their own uncertainties allow more
_PLACING = 0.02  # what passing a scale from photo to photo adds to its uncertainty
_MOST_NAMED = 3


class _Yardstick(NamedTuple):
    """What one photo's scale makes of the surface's."""

    mm_per_unit: float
    uncertainty: float
    photo: str


@dataclass(frozen=True)
class Surface:
    """Photos on one plane. A lone photo is a surface too, and its pixels are then the plane."""

    states: Sequence[PhotoState]  # by name
    places: Mapping[int, Place]  # by the photo's id

    @property
    def ground(self) -> Ground | None:
        """Where it lies, if it is a raster."""
        window = self.states[0].photo.file.window
        return window.ground if window else None

    @property
    def is_lone(self) -> bool:
        return len(self.states) == 1 and self.ground is None

    @cached_property
    def name(self) -> str:
        first = self.states[0].photo
        if self.ground and first.file.page:
            return first.name.rpartition("#")[0]
        return first.name if self.ground or self.is_lone else f"{first.name} and {len(self.states) - 1} more"

    @property
    def mm_per_unit(self) -> float | None:
        """The plane's scale: the middle one of those that its photos give."""
        return self._middle.mm_per_unit if self._yardsticks else None

    @property
    def remarks(self) -> list[str]:
        """Sentences for the inspector."""
        if not (odd := self._odd_ones):
            return []
        named = [f"{each.photo} by {each.mm_per_unit / self._middle.mm_per_unit - 1:+.0%}" for each in odd]
        more = f" and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        return [
            f"The scales of its photos disagree. Beside that of {self._middle.photo}, lengths differ in "
            f"{', '.join(named[:_MOST_NAMED])}{more}. Each keeps its own scale, so check them."
        ]

    def lent_scale(self, state: PhotoState) -> Scale | None:
        """The scale that the photo `state` gets from the others, unless it has its own or they have none."""
        if has_own_scale(state) or not self._lenders:
            return None
        middle, centre = self._middle, homography.middle(state.photo.file.size)
        matrix = homography.scaling(middle.mm_per_unit) @ self.places[state.photo.id].matrix
        matrix = homography.shift(*-homography.mapped(matrix, np.zeros((1, 2)))[0]) @ matrix
        spread = max((abs(each.mm_per_unit / middle.mm_per_unit - 1) for each in self._odd_ones), default=0)
        return Scale(
            matrix,
            f"that of {middle.photo}, which is on the same surface",
            float(homography.zoom(matrix, centre)[0]),
            uncertainty=round(math.hypot(middle.uncertainty, _PLACING, spread), 3),
            anchor=(float(centre[0, 0]), float(centre[0, 1])),
        )

    @cached_property
    def _lenders(self) -> list[PhotoState]:
        return [state for state in self.states if has_own_scale(state)]

    @cached_property
    def _yardsticks(self) -> list[_Yardstick]:
        found = []
        for state in self._lenders or self.states:
            if scale := state.scale:
                point = (
                    np.array([scale.anchor])
                    if any(scale.anchor)
                    else homography.middle(state.photo.file.size)
                )
                mm_per_px = math.sqrt(scale.pixel_areas(point)[0])
                units_per_px = float(homography.zoom(self.places[state.photo.id].matrix, point)[0])
                doubt = float(scale.uncertainties(point)[0])
                found.append(_Yardstick(mm_per_px / units_per_px, doubt, state.photo.name))
        return sorted(found)

    @property
    def _middle(self) -> _Yardstick:
        return self._yardsticks[len(self._yardsticks) // 2]

    @cached_property
    def _odd_ones(self) -> list[_Yardstick]:
        def is_odd(each: _Yardstick) -> bool:
            allowed = max(_SCALES_AGREE, math.hypot(each.uncertainty, self._middle.uncertainty, _PLACING))
            return abs(math.log(each.mm_per_unit / self._middle.mm_per_unit)) > allowed

        return list(filter(is_odd, self._yardsticks))


def has_own_scale(state: PhotoState) -> bool:
    """Whether the scale of the photo `state` is one that was given for it, or read off it."""
    read = state.reading
    return bool(read and read.scale and not read.is_scale_placed and read.scale["origin"] != FOR_ALL_PHOTOS)


def surfaces_of(survey: Survey, states: Sequence[PhotoState]) -> list[Surface]:
    """The photos `states` by their surfaces, as they were last placed. Each is on exactly one."""
    placements = SurfaceTables(survey).placements()
    members = defaultdict(list)
    for state in states:
        placement = placements.get(state.photo.id)
        members[placement.surface if placement else -state.photo.id].append(state)
    return [
        Surface(group, {s.photo.id: placements[s.photo.id].place if key > 0 else ALONE for s in group})
        for key, group in members.items()
    ]
