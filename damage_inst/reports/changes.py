"""What `compare` writes: a table of changes, and a page that shows before beside after."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import jinja2

from damage_inst.io.files import write_text
from damage_inst.reports.rows import Row
from damage_inst.reports.surface_data import Change, ChangeKind, Comparison
from damage_inst.reports.tables import write_rows
from damage_inst.reports.units import UNITS

PAGE, TABLE, PICTURES = "changes.html", "changes.csv", "pictures"
ORDER: tuple[ChangeKind, ...] = ("grown", "new", "gone", "not seen", "unchanged")
_SIZES = (
    "length_mm",
    "width_max_mm",
    "area_mm2",
    "length_px",
    "width_max_px",
    "area_px",
    "width_max_is_bound",
)
_SIZE_COLUMNS = tuple(f"{size}_{when}" for size in _SIZES for when in ("before", "after"))
COLUMNS = ("defect", "class", "change", *_SIZE_COLUMNS, "element", "reason")


def picture_names(defect: str) -> tuple[str, str]:
    """Those of the `defect` with this number, before and after, from the output folder."""
    return f"{PICTURES}/{defect}-before.jpg", f"{PICTURES}/{defect}-after.jpg"


def write_changes(
    folder: Path,
    comparison: Comparison,
    title: str,
    units: str,
    pictured: Collection[str],
    unplaced: Sequence[str],
) -> None:
    """Write the table and the page.

    Args:
        folder: Where to.
        comparison: What was found.
        title: The later survey's.
        units: "si" or "us", for the page.
        pictured: The numbers of the defects whose pictures are in `folder`.
        unplaced: The names of the later photos that were found in no earlier one.
    """
    write_rows(folder / TABLE, COLUMNS, map(_row, comparison.changes))
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)
    page = templates.get_template(PAGE).render(
        title=title,
        comparison=comparison,
        kinds=ORDER,
        counts=Counter(each.change for each in comparison.changes),
        size=UNITS[units].size,
        pictures={number: picture_names(number) for number in pictured},
        unplaced=unplaced,
    )
    write_text(folder / PAGE, page)


def _row(change: Change) -> Row:
    sizes = (each.get(size) for size in _SIZES for each in (change.before, change.after))
    cells = change.defect, change.cls.name, change.change, *sizes, change.element, change.reason
    return dict(zip(COLUMNS, cells, strict=True))
