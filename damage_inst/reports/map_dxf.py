"""A surface's defects as a DXF drawing, over its mosaic."""

import math
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import numpy as np

from damage_inst.io.files import replacing
from damage_inst.placing import homography
from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.dxf import layer_name
from damage_inst.reports.surface_data import ReportedSurface

_UNITS = {1: 4, 10: 5, 304.8: 2, 1000: 6}  # DXF's code for each unit, by its millimetres


def write_map_dxf(path: Path, surface: ReportedSurface, entries: Mapping[str, RegisterEntry]) -> None:
    """Draw `surface` in the file `path`, beside its mosaic. `entries` are the register's, by number.

    It is in a raster's own coordinates. Otherwise it is in millimetres, or pixels without a scale,
    from the mosaic's bottom left corner, with y up.
    """
    import ezdxf  # slow to load, and most runs write no drawing

    (width, height), side = surface.size, surface.mm_per_px or 1
    matrix = surface.to_ground
    if matrix is None:
        matrix = homography.scaling(side, -side) @ homography.shift(0, -height)
    pixel = math.sqrt(abs(np.linalg.det(matrix)))
    mm_per_unit = (surface.mm_per_px or 0) / pixel
    units = next((code for mm, code in _UNITS.items() if math.isclose(mm, mm_per_unit, rel_tol=0.01)), 0)
    drawing = ezdxf.new("R2010", units=units)
    space = drawing.modelspace()

    def placed(points: np.ndarray) -> list[list[float]]:
        return list(homography.mapped(matrix, points).tolist())

    def on_layer(name: str, colour: tuple[int, int, int] | None = None) -> dict[str, str]:
        if (layer := layer_name(name)) not in drawing.layers:
            added = drawing.layers.add(layer)
            if colour:
                added.rgb = colour
        return {"layer": layer}

    definition = drawing.add_image_def(PurePosixPath(surface.mosaic).name, surface.size)
    corner = placed(np.array([[0.0, height]]))[0]
    image = space.add_image(definition, corner, (1, 1), dxfattribs=on_layer("mosaic"))
    image.dxf.u_pixel, image.dxf.v_pixel = matrix[:2, 0].tolist(), (-matrix[:2, 1]).tolist()

    for defect in surface.defects:
        entry = entries[defect.defect]
        name = f"{entry.cls.name} {entry.grade.name}" if entry.grade and entry.grade.name else entry.cls.name
        style = on_layer(name, defect.colour if entry.grade else entry.cls.colour)
        for points in (*defect.lines, *defect.rings):
            space.add_lwpolyline(placed(points), close=not defect.lines, dxfattribs=style).rgb = defect.colour
        text_height = pixel * math.sqrt(width * height) / 100
        label = space.add_text(_label(entry), height=text_height, dxfattribs=on_layer(f"{name} labels"))
        label.set_placement(placed(np.array([defect.label_at]))[0])
    middle = placed(homography.middle(surface.size))[0]
    drawing.set_modelspace_vport(pixel * max(surface.size), middle)
    with replacing(path) as scratch:
        drawing.saveas(scratch)


def _label(entry: RegisterEntry) -> str:
    """Such as `C12 w=0.42 mm`."""
    width = entry.sizes.get("width_max_mm")
    if width is None:
        return entry.defect
    return f"{entry.defect} w{'<=' if entry.sizes.get('width_max_is_bound') else '='}{width:.2f} mm"
