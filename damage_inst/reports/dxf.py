"""One photo's outlines and centrelines as a DXF drawing."""

import re
from pathlib import Path

import numpy as np

from damage_inst.io.files import replacing
from damage_inst.measure.scale import PIXELS
from damage_inst.reports.data import ReportedPhoto


def write_dxf(path: Path, photo: ReportedPhoto) -> None:
    """Draw the findings of `photo` in the file `path`, in millimetres if it has a scale.

    Each class has a layer, with closed outlines, open centrelines and ids.
    CAD's y runs up. The origin is the photo's bottom left corner, or the top left one of its marker.
    """
    import ezdxf  # slow to load, and most runs write no drawing

    scale, height = photo.scale, photo.size[1]
    drawing = ezdxf.new("R2010", units=ezdxf.units.MM if scale else 0)
    space, plane = drawing.modelspace(), scale or PIXELS
    is_uniform = not plane.homography[:2, 2].any()

    def placed(points: np.ndarray) -> list[list[float]]:
        x, y = plane.to_mm(points.astype(np.float64)).T
        return np.column_stack([x, is_uniform * height * plane.mm_per_px - y]).tolist()

    for finding in photo.findings:
        if scale and finding.fields.get("area_mm2") is None:  # off the marker's plane
            continue
        defect = finding.mask()
        style = {"layer": layer_name(defect.cls.name)}
        if style["layer"] not in drawing.layers:
            drawing.layers.add(style["layer"]).rgb = defect.cls.colour
        for ring in defect.outlines:
            space.add_lwpolyline(placed(ring), close=True, dxfattribs=style)
        for line in finding.lines().centrelines:
            space.add_lwpolyline(placed(line), dxfattribs=style)
        label = space.add_text(finding.id, height=height * plane.mm_per_px / 100, dxfattribs=style)
        centroid = finding.fields["centroid_x"], finding.fields["centroid_y"]
        label.set_placement(placed(np.array([centroid]))[0])
    with replacing(path) as scratch:
        drawing.saveas(scratch)


def layer_name(words: str) -> str:
    """`words`, without the signs that CAD refuses in a layer's name."""
    return re.sub(r'[<>/\\":;?*|=`,\s]', lambda sign: " " if sign[0].isspace() else "_", words)[:255]
