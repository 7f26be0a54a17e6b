"""`report.html`: the client's view of a report. A photo's own files load when it is shown."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jinja2

from damage_inst import __version__
from damage_inst.io.files import replacing
from damage_inst.reports.data import RegisterEntry, ReportedPhoto
from damage_inst.reports.photo_files import PAGE_DATA, TILE, needs_tiles, svg_path
from damage_inst.reports.surface_data import ReportedSurface
from damage_inst.reports.text.blocks import class_name, hex_colour
from damage_inst.reports.text.defects import defect_facts
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.text.scope import photo_table
from damage_inst.reports.text.sections import sections
from damage_inst.reports.units import MM_IN


def write_page(path: Path, facts: Facts, embedded: Iterable[tuple[str, str]] = ()) -> None:
    """Write the page of a report.

    Args:
        path: The file to write.
        facts: Of the report.
        embedded: The name and the JSON of each file that the page holds. It needs the others beside it.
    """
    report = facts.report
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["zip"] = zip
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    settings = {
        "classes": {class_name(cls): hex_colour(cls.colour) for cls in report.classes},
        "elements": [facts.element_name(element) for element in facts.elements],
        "widthUnit": [facts.units.fine, MM_IN[facts.units.fine]],
        "folder": PAGE_DATA,
        "tile": TILE,
    }
    page = templates.get_template("page/report.html").stream(
        report=report,
        cover=facts.cover(),
        sections=sections(facts),
        photo_table=photo_table(facts),
        settings=settings,
        views=_views(facts),
        defects=(_defect(facts, entry) for entry in facts.worst_first),
        embedded=embedded,
        version=__version__,
    )
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)


def _views(facts: Facts) -> Iterator[dict[str, Any]]:
    """The pictures that the viewer can show: the photos, in the order of their numbers, and then the maps."""
    yield from (_photo(facts, photo) for photo in facts.report.photos)
    yield from (_map(facts, surface) for surface in facts.report.layout.surfaces)


def _photo(facts: Facts, photo: ReportedPhoto) -> dict[str, Any]:
    scale = f"{facts.scale(photo)}, from {photo.scale.origin}" if photo.scale else facts.scale(photo)
    finest = facts.finest_crack([photo])
    remarks = [scale, f"finest crack: {finest}" if finest else "", *photo.faults]
    remarks.append("the grey part was not inspected" if photo.masked else "")
    return {
        "title": f"Photo {facts.photo_numbers[photo.name]}",
        "name": photo.name,
        "element": facts.element_name(photo.element),
        "size": photo.size,
        "remarks": " · ".join(filter(None, remarks)),
        "key": photo.key,
        "hasTiles": bool(photo.findings) and needs_tiles(photo.size),
    }


def _map(facts: Facts, surface: ReportedSurface) -> dict[str, Any]:
    shapes = {}
    for each in surface.defects:
        if corners := [(*line.min(axis=0), *line.max(axis=0)) for line in (*each.rings, *each.lines)]:
            left, top, right, bottom = zip(*corners, strict=True)
            shapes[each.defect] = {
                "outline": svg_path(each.rings, closed=True) + svg_path(each.lines, closed=False),
                "box": [int(min(left)), int(min(top)), int(max(right)) + 1, int(max(bottom)) + 1],
                "colour": hex_colour(each.colour),
                "anchor": [round(float(at), 1) for at in each.label_at],
                "kind": "line" if len(each.lines) else "",
            }
    return {
        "title": f"Map {facts.map_numbers[surface.name]}",
        "name": surface.name,
        "element": facts.element_name(surface.element),
        "size": surface.size,
        "remarks": " ".join(surface.remarks),
        "picture": surface.mosaic,
        "shapes": shapes,
        "legend": [(hex_colour(colour), facts.units.restated(text)) for colour, text in surface.legend],
    }


def _defect(facts: Facts, entry: RegisterEntry) -> dict[str, Any]:
    sizes = {
        "width": ("width_max_mm", "width_max_px", facts.width(entry)),
        "reach": ("length_mm", "length_px", facts.reach(entry)),
        "area": ("area_mm2", "area_px", facts.size(entry, "area")),
    }
    if not entry.cls.slender:
        sizes["reach"] = "extent_mm", "extent_px", facts.reach(entry)
    views = [
        (facts.photo_numbers[facts.findings[finding][0].name] - 1, finding) for finding in entry.findings
    ]
    if entry.surface in facts.map_numbers:
        views.append((len(facts.report.photos) + facts.map_numbers[entry.surface] - 1, entry.defect))
    return {
        "number": entry.defect,
        "element": facts.element_name(entry.element),
        "class": class_name(entry.cls),
        "grade": facts.grade_cell(entry),
        "status": entry.status,
        "change": facts.change(entry),
        "note": entry.note,
        "views": views,  # the index of each, with the id of its shape there; the best one first
        "facts": defect_facts(facts, entry),
        **{name: (entry.sizes.get(mm), entry.sizes.get(px), text) for name, (mm, px, text) in sizes.items()},
    }
