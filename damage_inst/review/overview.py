"""What the page knows of every photo: enough to order the findings, show progress and add up sizes.

A large survey takes seconds to read, so the page opens first and asks for this a part at a time.
"""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from damage_inst.core.classes import DamageClass, in_order
from damage_inst.measure.grades import Rule
from damage_inst.reports.severity import severity_of
from damage_inst.reports.units import Units
from damage_inst.review.views import Json, units_of
from damage_inst.survey.findings import Finding
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey

_SECONDS_A_PART = 0.05  # so that an edit never waits long behind one
_SUMMED = ("length_mm", "length_px", "area_mm2", "area_px")

Sums = dict[DamageClass, Counter[str]]  # `count`, `unscaled` and those in _SUMMED


@dataclass(frozen=True)
class _Summary:
    version: int  # of the overview, when this was made
    view: Json
    sums: Sums


class Overview:
    """Threads may share it."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._rule = survey.settings.rule.load() if survey.settings.rule else None
        self._present = {photo.id: None for photo in survey.photos()}  # a set that keeps its order
        self._stale = dict(self._present)
        self._summaries: dict[int, _Summary] = {}
        self._version = 0
        self._turn = threading.RLock()

    def outdate(self, photos: Iterable[int] | None = None) -> None:
        """Have the photos with these ids, or all, read again."""
        with self._turn:
            self._stale |= {each: None for each in photos or self._present if each in self._present}

    def update(self, photo: int) -> None:
        """Read the photo with this id again, now."""
        with self._turn:
            self._stale.pop(photo, None)
            state = self._survey.state(photo)
            self._version += 1
            self._summaries[photo] = _Summary(self._version, self._view(state), sums_of(state))

    def changes(self, since: int, catch_up: bool = True) -> Json:
        """What has changed after the version `since`. With `catch_up`, some stale photos are read first."""
        with self._turn:
            deadline = time.monotonic() + _SECONDS_A_PART
            while catch_up and self._stale and time.monotonic() < deadline:
                self.update(next(iter(self._stale)))
            changed = [each.view for each in self._summaries.values() if each.version > since]
            changes = {"version": self._version, "summaries": changed, "more": bool(self._stale)}
            if changed and len(self._summaries) == len(self._present):
                changes["totals"] = total_rows(
                    [each.sums for each in self._summaries.values()], units_of(self._survey)
                )
            return changes

    def _view(self, state: PhotoState) -> Json:
        waiting = [each for each in state.findings if each.status == "unreviewed" and not each.rejected]
        return {
            "id": state.photo.id,
            "version": self._version,
            "element": state.element,
            "scaled": state.scale is not None,
            "reviewed": [cls.name for cls in state.reviewed],
            "decided": len(state.findings) - len(waiting),
            "waiting": [
                {"id": f.id, "doubtful": f.doubtful, "score": f.score, "severity": _severity(f, self._rule)}
                for f in waiting
            ],
        }


def _severity(finding: Finding, rule: Rule | None) -> tuple[float, float, float]:
    """Sorts findings from the mildest: by grade, then by a crack's width, then by area."""
    rank = severity_of(finding.grade.name if finding.grade else None, finding.cls, rule).level
    fields = finding.measurement.fields if finding.measurement else {}
    return rank, float(fields.get("width_max_mm") or 0), finding.outline.area


def sums_of(state: PhotoState) -> Sums:
    """What the reported findings of one photo add up to."""
    sums: Sums = defaultdict(Counter)
    for finding in state.reported:
        fields = finding.measurement.fields if finding.measurement else {}
        sizes = {size: fields.get(size) or 0 for size in _SUMMED}
        sums[finding.cls].update({"count": 1, "unscaled": fields.get("area_mm2") is None, **sizes})
    return sums


def total_rows(photos: Iterable[Sums], units: Units) -> list[Json]:
    """A row for each class: its count, and its length or area in words."""
    totals: Sums = defaultdict(Counter)
    for sums in photos:
        for cls, own in sums.items():
            totals[cls].update(own)
    return [
        {"cls": cls.name, "count": totals[cls]["count"], "size": _size_words(cls, totals[cls], units)}
        for cls in in_order(totals)
    ]


def _size_words(cls: DamageClass, sums: Counter[str], units: Units) -> str:
    if sums["unscaled"] == sums["count"]:
        return f"{sums['length_px']:,.0f} px" if cls.slender else f"{sums['area_px']:,.0f} px²"
    words = units.length(sums["length_mm"]) if cls.slender else units.area(sums["area_mm2"])
    return f"{words}, and {sums['unscaled']} with no scale" if sums["unscaled"] else words
