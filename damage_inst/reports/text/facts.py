"""What several sections need to know of a report, worked out once."""

from datetime import date
from functools import cached_property

from damage_inst.reports.condition_states import ElementCondition, condition_states
from damage_inst.reports.data import RegisterEntry, Report, ReportedFinding, ReportedPhoto
from damage_inst.reports.quantities import Quantity, quantities
from damage_inst.reports.severity import entry_severity, number_order, worst_first
from damage_inst.reports.text.blocks import Cell, badge
from damage_inst.reports.units import UNITS

WORST_SHOWN = 10  # in the summary; each of them has a close-up


class Facts:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.units = UNITS[report.units]
        self.photo_numbers = {photo.name: number for number, photo in enumerate(report.photos, 1)}
        self.map_numbers = {each.name: number for number, each in enumerate(report.layout.surfaces, 1)}
        self.findings: dict[str, tuple[ReportedPhoto, ReportedFinding]] = {
            finding.id: (photo, finding) for photo in report.photos for finding in photo.findings
        }
        self.changes = {each.defect: each for each in report.comparison.changes} if report.comparison else {}
        self.elements = sorted({photo.element for photo in report.photos}, key=lambda e: (number_order(e), e))

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities(self.report)

    @cached_property
    def conditions(self) -> list[ElementCondition]:
        return condition_states(self.report)

    @cached_property
    def worst_first(self) -> list[RegisterEntry]:
        return worst_first(self.report.register, self.report.rule)

    @cached_property
    def close_ups(self) -> dict[str, int]:
        """The defects that have a close-up, each with the number of that, from the worst."""
        chosen = [
            entry.defect
            for place, entry in enumerate(self.worst_first)
            if place < WORST_SHOWN
            or entry_severity(entry, self.report.rule).is_serious
            or entry.note
            or self.change(entry) == "grown"
        ]
        return {defect: number for number, defect in enumerate(chosen, 1)}

    @property
    def issued(self) -> str:
        return self.report.details.issued or date.today().isoformat()

    @property
    def inspected(self) -> str:
        """Empty if neither the details nor any photo has a date."""
        days = sorted({photo.taken.date().isoformat() for photo in self.report.photos if photo.taken})
        return self.report.details.inspected or " to ".join(dict.fromkeys(days[:1] + days[-1:]))

    def cover(self) -> list[tuple[str, str]]:
        """The names and dates that are known, each after its title."""
        details = self.report.details
        lines = {
            "Location": details.location,
            "Client": details.client,
            "Prepared by": details.firm,
            "Inspector": details.inspector,
            "Checker": details.checker,
            "Reference": details.reference,
            "Inspected" if details.inspected else "Photos taken": self.inspected,
            "Report date": self.issued,
        }
        return [(title, text) for title, text in lines.items() if text]

    def element_name(self, element: str) -> str:
        return element or ("No element named" if len(self.elements) > 1 else "All photos")

    def best_view(self, entry: RegisterEntry) -> tuple[ReportedPhoto, ReportedFinding]:
        return self.findings[entry.findings[0]]

    def change(self, entry: RegisterEntry) -> str:
        return self.changes[entry.defect].change if entry.defect in self.changes else ""

    def grade_cell(self, entry: RegisterEntry) -> Cell:
        if entry.grade is None:
            return ""
        return badge(entry.grade.name or "check scale", entry_severity(entry, self.report.rule).tone)

    def is_engineers_grade(self, entry: RegisterEntry) -> bool:
        return any(self.findings[each][1].fields.get("grade_origin") == "engineer" for each in entry.findings)

    def grade_reason(self, entry: RegisterEntry) -> str:
        if entry.grade is None:
            return ""
        if self.is_engineers_grade(entry):
            return f"set by the engineer: {entry.grade.reason}"
        return self.units.restated(entry.grade.reason)

    def size(self, entry: RegisterEntry, measure: str) -> str:
        return self.units.size(entry.sizes, measure)

    def width(self, entry: RegisterEntry) -> str:
        """The maximum, of a slender defect."""
        return self.size(entry, "width_max") if entry.cls.slender else ""

    def reach(self, entry: RegisterEntry) -> str:
        """The length of a slender defect, or how far across any other is."""
        return self.size(entry, "length" if entry.cls.slender else "extent")

    def score(self, entry: RegisterEntry) -> float | None:
        """The model's highest, while no person has judged the defect."""
        scores = [score for each in entry.findings if (score := self.findings[each][1].score) is not None]
        return max(scores) if scores and entry.status == "unreviewed" else None

    def scale(self, photo: ReportedPhoto) -> str:
        return f"{self.units.width(photo.scale.mm_per_px)} a pixel" if photo.scale else "no scale"

    def finest_crack(self, photos: list[ReportedPhoto]) -> str:
        """The width that the worst of `photos` could show. Those with no scale count only if none has one."""
        judged = [(p.quality.finest_crack_px, p.scale) for p in photos if p.quality]
        if known := [px * scale.mm_per_px for px, scale in judged if px and scale]:
            return self.units.width(max(known))
        if in_pixels := [px for px, _ in judged if px]:
            return f"{max(in_pixels):.1f} px"
        return "none" if judged else ""


def is_reviewed(photo: ReportedPhoto) -> bool:
    """Whether a person has been over all of `photo`, for all that was looked for in it."""
    return bool(photo.reviewed) and set(photo.reviewed) >= set(photo.looked_for)
