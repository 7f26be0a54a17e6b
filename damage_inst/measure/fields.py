"""A defect's measures as the named cells of a table. Grades are read from these too."""

from damage_inst.measure.measures import Measures

MEASURING_VERSION = 2  # rises when the same outline in the same photo would get other measures
Fields = dict[str, float | bool | str | None]

# Each member of `Sizes`, with its columns in pixels and in millimetres.
SIZE_COLUMNS = {
    "area": ("area_px", "area_mm2"),
    "extent": ("extent_px", "extent_mm"),
    "length": ("length_px", "length_mm"),
    "width_mean": ("width_mean_px", "width_mean_mm"),
    "width_max": ("width_max_px", "width_max_mm"),
    "width_mean_uncertainty": ("width_mean_uncertainty_px", "width_mean_uncertainty_mm"),
    "width_max_uncertainty": ("width_max_uncertainty_px", "width_max_uncertainty_mm"),
    "spacing": ("spacing_px", "spacing_mm"),
}
# What measures stored in format version 1 lack.
ADDED_COLUMNS = (
    *SIZE_COLUMNS["width_mean_uncertainty"],
    *SIZE_COLUMNS["width_max_uncertainty"],
    "width_note",
    *SIZE_COLUMNS["spacing"],
    "scale_uncertainty",
)


def measured_fields(measures: Measures) -> Fields:
    """The cells of `defects.csv` that come from `measures`. What is unknown is None."""
    fields: Fields = {}
    for size, (in_pixels, in_millimetres) in SIZE_COLUMNS.items():
        fields[in_pixels] = _rounded(getattr(measures.px, size), 2)
        fields[in_millimetres] = _rounded(getattr(measures.mm, size), 4) if measures.mm else None
    widest_x, widest_y = measures.widest_at or (None, None)
    return fields | {
        "area_px": round(measures.px.area),
        "centroid_x": _rounded(measures.centroid[0], 2),
        "centroid_y": _rounded(measures.centroid[1], 2),
        "widest_x": _rounded(widest_x, 2),
        "widest_y": _rounded(widest_y, 2),
        "direction_deg": _rounded(measures.direction, 2),
        "width_mean_is_bound": measures.width_mean_is_bound,
        "width_max_is_bound": measures.width_max_is_bound,
        "width_note": measures.width_note,
        "scale_uncertainty": _rounded(measures.scale_uncertainty, 4),
    }


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits)
