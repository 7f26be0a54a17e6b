"""The PDF's pictures: photos, crack maps and close-ups."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError
from damage_inst.io.photos import Pixels, resized
from damage_inst.reports.data import RegisterEntry, ReportedFinding, ReportedPhoto
from damage_inst.reports.pdf.figures import (
    PIXELS_A_MM,
    Frame,
    Mark,
    figure,
    round_below,
    scale_bar,
    write_jpeg,
)
from damage_inst.reports.photo_files import SHARP_MARGIN, PhotoFiles, preview_width, read_jpeg, svg_path
from damage_inst.reports.severity import number_order, worst_first
from damage_inst.reports.surface_data import ReportedSurface
from damage_inst.reports.text.blocks import Cell, class_cell, hex_colour, photo_numbers
from damage_inst.reports.text.defects import defect_facts, status_cell
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.units import MM_IN, counted

Plate = dict[str, Any]

# The room for each kind of picture, as a width and a height in millimetres on the paper.
_WIDE, _HALF, _MAP = (132, 104), (85, 64), (174, 205)
_CLOSE_UP, _ABOVE_CHART = (106, 64), (106, 47)
_GAP = 2
_FEW_PHOTOS, _MANY_FINDINGS = 60, 10  # either makes a photo large
_MOST_IN_KEY = 30  # numbers of one class and grade beside a photo
_MAILABLE = 7.5e6  # bytes for all pictures, which leaves a quarter of 10 MB for the rest
_MOST_IN_ALL = 65e6  # Typst needs about six times the file in memory, and that is to stay under 1 GiB
_LEAST_BYTES, _MOST_BYTES = 4.5, 25  # for each square millimetre: from legible to as good as it gets
_BYTES_A_PIXEL = 0.18  # of a JPEG of concrete
_LEAST_VIEW = 160  # pixels; any closer, a small defect is a blur with no surroundings
_MASKED, _RING = (70, 78, 88), (255, 214, 10)
_UNREVIEWED = "*"


class Plates:
    """Makes each plate's pictures in the folder `scratch`, from the files in `results`."""

    def __init__(self, facts: Facts, results: Path, scratch: Path) -> None:
        self._facts, self._results, self._scratch = facts, results, scratch
        self.photos = [photo for photo in facts.report.photos if photo.findings]
        self.missing: list[str] = []  # the photos and maps whose pictures can't be read
        self._entries = {entry.defect: entry for entry in facts.report.register}
        rooms = [self._room(photo) for photo in self.photos] + [_CLOSE_UP] * len(facts.close_ups)
        frames = [Frame.fitted(Box(0, 0, *each.size), *_MAP) for each in facts.report.layout.surfaces]
        area = sum(map(math.prod, rooms)) + sum(frame.width * frame.height for frame in frames)
        allowance = min(max(_MAILABLE, _LEAST_BYTES * area), _MOST_IN_ALL)
        self._bytes = min(allowance / max(area, 1), _MOST_BYTES)
        # To the millimetre. Pixels that the bytes can't pay for would only be thrown away again.
        self._pixels = min(PIXELS_A_MM, math.sqrt(self._bytes / _BYTES_A_PIXEL))

    def _room(self, photo: ReportedPhoto) -> tuple[int, int]:
        return _WIDE if len(self.photos) <= _FEW_PHOTOS or len(photo.findings) > _MANY_FINDINGS else _HALF

    def _number(self, defect: str) -> str:
        return defect + _UNREVIEWED if self._entries[defect].status == "unreviewed" else defect

    def _save(self, name: str, pixels: Pixels, frame: Frame) -> Path:
        write_jpeg(path := self._scratch / f"{name}.jpg", pixels, self._bytes * frame.width * frame.height)
        return path

    def _whole(self, source: Path, stored_width: float, name: str, frame: Frame, title: str) -> Path | None:
        width = frame.width * self._pixels
        try:
            pixels = read_jpeg(source, width / stored_width)
        except InputError:
            self.missing.append(title)
            return None
        return self._save(name, resized(pixels, min(width / pixels.shape[1], 1)), frame)

    def photo(self, photo: ReportedPhoto) -> Plate:
        """The whole of `photo`, with the numbers of its defects."""
        facts, files = self._facts, PhotoFiles(self._results, photo.key)
        drawn, masked = files.read_shapes()
        frame = Frame.fitted(Box(0, 0, *photo.size), *self._room(photo))
        marks = [Mark(_MASKED, masked, tint=0.7)] + [
            Mark(each.cls.colour, drawn[each.id].rings, (), self._number(each.defect), drawn[each.id].anchor)
            for each in sorted(photo.findings, key=lambda each: each.cls.slender)
        ]
        is_square_on = photo.scale and not photo.scale.homography[2, :2].any()
        bar = scale_bar(frame, photo.scale.mm_per_px, facts.units) if photo.scale and is_square_on else None
        picture = self._whole(files.preview, preview_width(photo.size), photo.key, frame, photo.name)
        remarks = [photo.element if not photo.name.startswith(f"{photo.element}/") else ""]
        remarks += ["" if photo.scale else "no scale", *photo.faults]
        remarks.append("the grey part was not inspected" if masked else "")
        return {
            "figure": figure(picture, frame, marks, bar),
            "is_wide": self._room(photo) == _WIDE,
            "key": self._key(photo),
            "title": f"Photo {facts.photo_numbers[photo.name]}",
            "name": photo.name,
            "remarks": " · ".join(filter(None, remarks)),
        }

    def _key(self, photo: ReportedPhoto) -> list[tuple[list[Cell], str]]:
        """Each class and grade in `photo`, from the worst, with the numbers of its defects."""
        entries = (self._entries[defect] for defect in dict.fromkeys(each.defect for each in photo.findings))
        groups = defaultdict(list)
        for entry in worst_first(entries, self._facts.report.rule):
            groups[entry.cls, entry.grade_name].append(entry)
        key = []
        for group in groups.values():
            numbers = sorted((self._number(entry.defect) for entry in group), key=number_order)
            words = ", ".join(numbers) if len(numbers) <= _MOST_IN_KEY else counted(len(numbers), "defect")
            key.append(([class_cell(group[0].cls), self._facts.grade_cell(group[0])], words))
        return key

    def crack_map(self, surface: ReportedSurface) -> Plate:
        """The mosaic of `surface`, with its numbered defects and their legend."""
        facts, number = self._facts, self._facts.map_numbers[surface.name]
        frame = Frame.fitted(Box(0, 0, *surface.size), *_MAP)
        marks = [
            Mark(each.colour, each.rings, each.lines, self._number(each.defect), each.label_at, tint=0.25)
            for each in sorted(surface.defects, key=lambda each: len(each.lines) > 0)  # cracks on top
        ]
        picture = self._whole(
            self._results / surface.mosaic, surface.size[0], f"map{number}", frame, surface.name
        )
        bar = scale_bar(frame, surface.mm_per_px, facts.units) if surface.mm_per_px else None
        photos = photo_numbers(
            facts.photo_numbers[name] for name in surface.photos if name in facts.photo_numbers
        )
        return {
            "figure": figure(picture, frame, marks, bar),
            "title": f"Map {number}",
            "name": surface.name,
            "remarks": " · ".join(filter(None, [photos, "" if bar else "no scale", *surface.remarks])),
            "legend": [{"colour": hex_colour(c), "text": facts.units.restated(t)} for c, t in surface.legend],
        }

    def close_up(self, entry: RegisterEntry) -> Plate:
        """`entry` in the photo that shows it best, its widest point bare, and all that is known of it."""
        facts = self._facts
        photo, finding = facts.best_view(entry)
        files = PhotoFiles(self._results, photo.key)
        views = _views(
            photo, finding, Mark(entry.cls.colour, files.read_shapes()[0][finding.id].rings, tint=0)
        )
        try:
            crops = files.crops(photo.size, [(f.box, round(f.width * self._pixels)) for f, _ in views])
            pictures: list[Path | None] = [
                self._save(f"detail{facts.close_ups[entry.defect]}-{index}", crop, frame)
                for index, (crop, (frame, _)) in enumerate(zip(crops, views, strict=True))
            ]
        except InputError:  # the photo's own plate names it as missing
            pictures = [None] * len(views)
        return {
            "title": f"Detail {facts.close_ups[entry.defect]}",
            "defect": entry.defect,
            "labels": [class_cell(entry.cls), facts.grade_cell(entry), status_cell(entry)],
            "figures": [
                figure(
                    picture, frame, marks, scale_bar(frame, _mm_per_px(photo, finding, frame), facts.units)
                )
                for picture, (frame, marks) in zip(pictures, views, strict=True)
            ],
            "facts": defect_facts(facts, entry),
            "profile": self._profile(finding, len(entry.findings) > 1),
            "note": entry.note,
        }

    def _profile(self, finding: ReportedFinding, is_part: bool) -> Plate | None:
        """A chart of the width. Branches follow each other along it, with a break between them."""
        branches = [branch for branch in finding.lines().profile if len(branch) > 1]
        if not branches:
            return None
        starts = np.cumsum([0, *(branch[-1, 0] for branch in branches)])
        length, widest = float(starts[-1]), max(float(branch[:, 1].max()) for branch in branches)
        if not (length and widest):
            return None
        units, has_scale = self._facts.units, finding.fields.get("area_mm2") is not None
        unit, per_unit = (units.fine, MM_IN[units.fine]) if has_scale else ("px", 1)
        step = round_below(widest / per_unit / 1.5)
        ticks = [index * step for index in range(math.ceil(widest / per_unit / step) + 1)]
        stretch = np.array([1000 / length, -100 / (ticks[-1] * per_unit)])
        lines = [
            (branch - [-start, ticks[-1] * per_unit]) * stretch
            for branch, start in zip(branches, starts, strict=False)
        ]
        caption = "Upper bound of the width" if finding.fields.get("width_max_is_bound") else "Width"
        return {
            "path": svg_path(lines, closed=False),
            "ticks": [f"{tick:g}" for tick in ticks],
            "caption": f"{caption} ({unit}) along the centreline{' in this photo' if is_part else ''}",
            "length": f"{units.length(length) if has_scale else f'{length:,.0f} px'} measured",
        }


def _views(photo: ReportedPhoto, finding: ReportedFinding, outline: Mark) -> list[tuple[Frame, list[Mark]]]:
    """The whole finding, and beside it the widest point of a slender one, with nothing drawn on it."""
    box = finding.outline.box
    middle, sides = ((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2), (1.2 * box.shape[1], 1.2 * box.shape[0])
    x, y = finding.fields.get("widest_x"), finding.fields.get("widest_y")
    if not (isinstance(x, float) and isinstance(y, float)):
        return [(_frame(middle, sides, photo.size, *_CLOSE_UP), [outline])]
    width, height = _ABOVE_CHART
    half = (width - _GAP) / 2
    whole = _frame(middle, sides, photo.size, half, height)
    close = max(min(2 * SHARP_MARGIN, max(sides) / 3), 8 * float(finding.fields.get("width_max_px") or 0))
    detail = _frame((x, y), (close, close), photo.size, half, height)

    def ring(radius: float) -> Mark:
        angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        return Mark(_RING, [np.column_stack([np.cos(angles), np.sin(angles)]) * radius + (x, y)], tint=0)

    radius = max(detail.box.shape[0] / 8, float(finding.fields.get("width_max_px") or 0))
    return [(whole, [outline, ring(max(radius, 1.5 / whole.scale))]), (detail, [ring(radius)])]


def _frame(
    middle: tuple[float, float],
    sides: tuple[float, float],
    size: tuple[int, int],
    width: float,
    height: float,
) -> Frame:
    """At least `sides` pixels about `middle`, in the shape of the room as far as a photo of `size` allows."""
    across = max(sides[0], sides[1] * width / height, _LEAST_VIEW * width / height)
    spans = [
        max(min(round(side), limit), 1)
        for side, limit in zip((across, across * height / width), size, strict=True)
    ]
    x, y = (
        min(max(round(at - span / 2), 0), limit - span)
        for at, span, limit in zip(middle, spans, size, strict=True)
    )
    return Frame.fitted(Box(x, y, x + spans[0], y + spans[1]), width, height)


def _mm_per_px(photo: ReportedPhoto, finding: ReportedFinding, frame: Frame) -> float | None:
    """Along the level line through the middle of `frame`, since a marker's scale varies over its photo."""
    if photo.scale is None or finding.fields.get("area_mm2") is None:
        return None
    x, y = (frame.box.x0 + frame.box.x1) / 2, (frame.box.y0 + frame.box.y1) / 2
    left, right = photo.scale.near((x, y)).to_mm(np.array([[x - 0.5, y], [x + 0.5, y]]))
    return math.dist(left, right)
