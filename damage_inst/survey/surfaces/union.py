"""One defect from its findings in several photos: each stretch once, from the photo that shows it best."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from damage_inst.core.defect import Points
from damage_inst.measure.centreline import resampled, step_lengths
from damage_inst.measure.scale import PIXELS, Scale
from damage_inst.survey.surfaces.sighting import NOTHING, Sighting, near_pairs

_STEP = 2  # pixels between the points of a centreline that are looked up


@dataclass(frozen=True, eq=False)
class Share:
    """The part of one finding that no better photo gives."""

    sighting: Sighting
    taken: Geometry = NOTHING  # on the plane: what better photos give, and what a person has erased

    @cached_property
    def fraction(self) -> float:
        """Of the finding's length, or of a patch's area."""
        if self.taken.is_empty:
            return 1
        if not self.sighting.centrelines:
            return float(self.area.area / self.sighting.area.area)
        steps = [np.diff(along) for _, _, along in self._branches]
        counted = [(kept[1:].astype(float) + kept[:-1]) / 2 for _, kept, _ in self._branches]
        return float(np.concatenate(steps) @ np.concatenate(counted) / max(sum(map(np.sum, steps)), 1e-9))

    @property
    def area(self) -> Geometry:
        """On the plane."""
        return self.sighting.area.difference(self.taken)

    @property
    def stretches(self) -> list[Points]:
        """Its centrelines, in its photo."""
        if self.taken.is_empty:
            return self.sighting.centrelines
        runs = []
        for points, kept, _ in self._branches:
            edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
            runs += [points[max(start - 1, 0) : stop] for start, stop in edges]
        return [run for run in runs if len(run) > 1]

    @cached_property
    def widths(self) -> tuple[float, float] | None:
        """Its mean and greatest width, each as a share of the whole finding's. None if it has no width."""
        measurement = self.sighting.finding.measurement
        if measurement is None or measurement.fields.get("width_max_px") is None:
            return None
        profile = measurement.lines().profile
        if self.taken.is_empty or not profile:
            return 1, 1
        is_kept = np.concatenate(
            [
                np.interp(rows[:, 0], along, kept) > 0.5
                for rows, (_, kept, along) in zip(profile, self._branches, strict=True)
            ]
        )
        if not is_kept.any():
            return None
        widths = np.concatenate(profile)[:, 1]
        return float(widths[is_kept].mean() / widths.mean()), float(widths[is_kept].max() / widths.max())

    @cached_property
    def _branches(self) -> list[tuple[Points, NDArray[np.bool_], NDArray[np.float64]]]:
        """For each: close points in the photo, which of them count, and how far along they are."""
        branches, scale = [], own_scale(self.sighting) or PIXELS
        for line in self.sighting.centrelines:
            points = resampled(line, _STEP)
            kept = ~shapely.intersects_xy(self.taken, self.sighting.to_plane(points))
            branches.append((points, kept, np.append(0, step_lengths(scale.to_mm(points)).cumsum())))
        return branches


def own_scale(sighting: Sighting) -> Scale | None:
    """The one that the finding of `sighting` was measured with."""
    scale, measurement = sighting.state.scale, sighting.finding.measurement
    if scale is None or measurement is None or measurement.fields.get("area_mm2") is None:
        return None
    x, y = np.reshape(sighting.finding.outline.box, (2, 2)).mean(axis=0)
    return scale.near((x, y))


def shares_of(group: Sequence[Sighting]) -> list[Share]:
    """What each finding of `group`, which is one defect, adds to it. The best photo's come first."""
    if len(group) == 1:
        return [Share(group[0])]
    ranked = sorted(group, key=lambda each: (round(np.log(each.coarseness), 2), -each.finding.outline.area))
    taken = defaultdict(list)
    for i, j in near_pairs(ranked, ranked):
        own, other = ranked[i], ranked[j]
        if j < i:
            taken[i].append(other.around(max(own.reach, other.reach)))
        if own.finding.status == "unreviewed":
            taken[i].append(other.denied(own.finding.cls))
    return [Share(each, shapely.union_all(taken[i])) for i, each in enumerate(ranked)]
