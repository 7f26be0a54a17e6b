"""The register's surfaces as the plain data that reports take."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from damage_inst.core.defect import Points
from damage_inst.io.files import label_names
from damage_inst.measure.grades import Rule
from damage_inst.placing import homography
from damage_inst.reports.map_colours import colours_of
from damage_inst.reports.surface_data import Colour, Layout, MappedDefect, PhotoApart, ReportedSurface, Shape
from damage_inst.survey.register import Register, Registered
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.mosaic import Frame
from damage_inst.survey.surfaces.surface import Surface
from damage_inst.survey.surfaces.tables import SurfaceTables
from damage_inst.survey.surfaces.union import own_scale

FOLDER = "maps"


def make_layout(survey: Survey, register: Register) -> Layout:
    """Where the defects of `register`, which is that of `survey`, lie."""
    choice, reasons = survey.settings.rule, SurfaceTables(survey).apart()
    rule = choice.load() if choice else None
    defects = defaultdict(list)
    for defect in register.defects.values():
        defects[id(defect.surface)].append(defect)
    mapped = [surface for surface in register.surfaces if not surface.is_lone]
    stems = label_names([Path(_file_name(surface)) for surface in mapped], Path()) if mapped else []
    lone = (surface.states[0].photo for surface in register.surfaces if surface.is_lone)
    return Layout(
        surfaces=[
            _reported(surface, stem, defects[id(surface)], rule)
            for surface, stem in zip(mapped, stems, strict=True)
        ],
        apart=[PhotoApart(photo.name, reasons[photo.id]) for photo in lone if photo.id in reasons],
        shape_mm=lambda number: _in_millimetres(register.defects[number]),
        shape_degrees=lambda number: _in_degrees(register.defects[number]),
    )


def _file_name(surface: Surface) -> str:
    return surface.name if surface.ground else surface.states[0].photo.name


def _reported(
    surface: Surface, stem: str, defects: Sequence[Registered], rule: Rule | None
) -> ReportedSurface:
    frame, ground = Frame.of(surface), surface.ground
    colours, legend = colours_of([defect.entry for defect in defects], rule)
    return ReportedSurface(
        name=surface.name,
        element=surface.states[0].element,
        photos=[state.photo.name for state in surface.states],
        picture=f"{FOLDER}/{stem}.jpg",
        mosaic=f"{FOLDER}/{stem}.mosaic.jpg",
        size=frame.size,
        mm_per_px=surface.mm_per_unit / frame.zoom if surface.mm_per_unit else None,
        defects=[_mapped(defect, colour, frame) for defect, colour in zip(defects, colours, strict=True)],
        legend=legend,
        remarks=surface.remarks,
        to_ground=ground.matrix @ np.linalg.inv(frame.matrix @ ground.to_square) if ground else None,
    )


def _mapped(defect: Registered, colour: Colour, frame: Frame) -> MappedDefect:
    to_mosaic = partial(homography.mapped, frame.matrix)
    lines, rings = [to_mosaic(line) for line in _centrelines(defect)], []
    if lines:
        longest, sizes = max(lines, key=len), defect.entry.sizes
        label_at = longest[len(longest) // 2]
        if sizes.get("widest_x") is not None:
            widest = np.array([[sizes["widest_x"], sizes["widest_y"]]], float)
            label_at = to_mosaic(defect.shares[0].sighting.to_plane(widest))[0]
    else:
        area = shapely.transform(_area(defect), to_mosaic)
        rings = [np.array(ring.coords[:-1]) for ring in shapely.get_rings(shapely.get_parts(area))]
        label_at = shapely.get_coordinates(area.point_on_surface())[0]
    return MappedDefect(defect.entry.defect, colour, lines, rings, (float(label_at[0]), float(label_at[1])))


def _centrelines(defect: Registered) -> list[Points]:
    """On the plane."""
    return [
        share.sighting.to_plane(line) for share in defect.shares for line in share.stretches if len(line) > 1
    ]


def _area(defect: Registered) -> shapely.Geometry:
    """On the plane."""
    if len(defect.shares) == 1:
        return defect.shares[0].sighting.area
    # Parts meet along a photo's edge only to within rounding, which would leave slits between them.
    seam = min(share.sighting.pixel for share in defect.shares) / 10
    parts = [share.area.buffer(seam, join_style="mitre") for share in defect.shares]
    united = shapely.union_all(parts).buffer(-seam, join_style="mitre")
    return defect.shares[0].sighting.area if united.is_empty else united


def _shape(defect: Registered, from_plane: Callable[[Points], Points]) -> Shape:
    lines = shapely.MultiLineString(_centrelines(defect))
    return Shape(
        *(
            shapely.transform(each, from_plane) if not each.is_empty else each
            for each in (_area(defect), lines)
        )
    )


def _in_millimetres(defect: Registered) -> Shape | None:
    if defect.surface.is_lone:
        scale = own_scale(defect.shares[0].sighting)
        return _shape(defect, scale.to_mm) if scale else None
    mm_per_unit = defect.surface.mm_per_unit
    return _shape(defect, lambda points: points * mm_per_unit) if mm_per_unit else None


def _in_degrees(defect: Registered) -> Shape | None:
    ground = defect.surface.ground
    if ground is None or not ground.is_on_earth:
        return None
    to_raster = np.linalg.inv(ground.to_square)
    return _shape(defect, lambda points: ground.to_degrees(homography.mapped(to_raster, points)))
