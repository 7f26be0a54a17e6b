"""Count, length and area for each element, class and grade. Every output takes its totals from here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from damage_inst.core.classes import DamageClass
from damage_inst.reports.data import RegisterEntry, Report
from damage_inst.reports.severity import number_order, severity_of


@dataclass(frozen=True)
class Total:
    count: int
    length_mm: float | None  # of the slender defects that have a scale; None if there are none
    area_mm2: float | None
    without_scale: int  # these are counted, and add no length or area
    unreviewed: int

    @staticmethod
    def of(entries: Sequence[RegisterEntry]) -> "Total":
        def total(column: str) -> float | None:
            known = [float(size) for entry in entries if (size := entry.sizes.get(column)) is not None]
            return round(sum(known), 4) if known else None

        return Total(
            count=len(entries),
            length_mm=total("length_mm"),
            area_mm2=total("area_mm2"),
            without_scale=sum(entry.sizes.get("area_mm2") is None for entry in entries),
            unreviewed=sum(entry.status == "unreviewed" for entry in entries),
        )


@dataclass(frozen=True)
class Quantity:
    element: str
    cls: DamageClass
    grade: str  # empty for defects that have none
    total: Total


def quantities(report: Report) -> list[Quantity]:
    """The register of `report`, summed; by element and class, and then from the worst grade."""
    groups: dict[tuple[str, DamageClass, str], list[RegisterEntry]] = defaultdict(list)
    for entry in report.register:
        groups[entry.element, entry.cls, entry.grade_name].append(entry)
    return sorted(
        (Quantity(*key, Total.of(entries)) for key, entries in groups.items()),
        key=lambda each: (
            number_order(each.element),
            each.element,
            report.classes.index(each.cls),
            -severity_of(each.grade, each.cls, report.rule).level,
            each.grade,
        ),
    )
