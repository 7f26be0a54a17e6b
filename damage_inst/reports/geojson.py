"""The defects of georeferenced rasters, for a GIS."""

import json
from pathlib import Path

import shapely

from damage_inst.io.files import write_text
from damage_inst.reports.data import Report
from damage_inst.reports.rows import register_row

_DECIMALS = 10  # of a degree: a hundredth of a millimetre


def write_defects_geojson(path: Path, report: Report) -> None:
    """Write each defect of `report` that has a place on Earth to `path`, as RFC 7946 has it.

    A slender defect is its centrelines, and any other its area. Without any, there is no file.
    """
    features = []
    for entry in report.register:
        if shape := report.layout.shape_degrees(entry.defect):
            geometry = shape.centrelines or shapely.orient_polygons(shape.area)
            rounded = shapely.transform(geometry, lambda points: points.round(_DECIMALS))
            features.append(
                {"type": "Feature", "geometry": rounded.__geo_interface__, "properties": register_row(entry)}
            )
    if features:
        write_text(path, json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False))
    else:
        path.unlink(missing_ok=True)
