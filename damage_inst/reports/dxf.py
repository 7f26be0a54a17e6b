"""One photo's outlines and centrelines as a DXF drawing."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from damage_inst.core.defect import Defect
from damage_inst.io.files import replacing
from damage_inst.measure.measures import Measures
from damage_inst.measure.scale import PIXELS, Scale


def write_dxf(
    path: Path, findings: Sequence[tuple[str, Defect, Measures]], height: int, scale: Scale | None
) -> None:
    """A layer a class: closed outlines, open centrelines and ids. In millimetres, if there is a scale.

    CAD's y runs up. The origin is the photo's bottom left corner, or the top left one of its marker.
    """
    import ezdxf  # slow to load, and most runs write no drawing

    drawing = ezdxf.new("R2010", units=ezdxf.units.MM if scale else 0)
    space, plane = drawing.modelspace(), scale or PIXELS
    is_uniform = not plane.homography[:2, 2].any()

    def placed(points: np.ndarray) -> list[list[float]]:
        x, y = plane.to_mm(points.astype(np.float64)).T
        return np.column_stack([x, is_uniform * height * plane.mm_per_px - y]).tolist()

    for name, defect, measures in findings:
        if scale and not measures.mm:  # off the marker's plane
            continue
        style = {"layer": re.sub(r'[<>/\\":;?*|=`,]', "_", defect.cls.name)}
        if style["layer"] not in drawing.layers:
            drawing.layers.add(style["layer"]).rgb = defect.cls.colour
        for ring in defect.outlines:
            space.add_lwpolyline(placed(ring), close=True, dxfattribs=style)
        for line in measures.centrelines:
            space.add_lwpolyline(placed(line), dxfattribs=style)
        label = space.add_text(name, height=height * plane.mm_per_px / 100, dxfattribs=style)
        label.set_placement(placed(np.array([measures.centroid]))[0])
    with replacing(path) as scratch:
        drawing.saveas(scratch)
