"""The sizes of a defect that several findings make up, from the measures of those."""

from collections.abc import Sequence

import cv2
import numpy as np

from damage_inst.measure.fields import SIZE_COLUMNS, Fields
from damage_inst.survey.surfaces.union import Share

_LEAST_FOR_WIDTH = 3  # reaches; a shorter leftover is only where two outlines of one stretch differ
_MOSTLY = 0.75  # of its length, which must be resolved for a mean width to be more than a bound
_PX, _MM = 0, 1


def leading(shares: Sequence[Share]) -> Share:
    """The one of `shares` that has a gauge reading, or else the widest stretch, or else the largest part."""

    def rank(share: Share) -> tuple[float, float, float]:
        is_gauged = _fields(share).get("width_origin") == "gauge"
        width = _value(share, "width_max_px") or 0
        widest = width * share.widths[1] if share.widths and _tells_width(share, shares) else 0
        pixel = share.sighting.pixel
        area = share.fraction * share.sighting.finding.outline.area * pixel**2
        return (_value(share, "width_max_mm") or 0) if is_gauged else 0, widest * pixel, area

    return max(shares, key=rank)


def united_fields(shares: Sequence[Share], lead: Share) -> Fields:
    """The measured cells of the defect that `shares` make up. Its pixels are those of the `lead`'s photo."""
    fields = _fields(lead)
    if len(shares) == 1:
        return fields
    adding = [share for share in shares if share.fraction > 0] or [lead]
    extent = _extent(adding)
    for unit in (_PX, _MM):
        for size, power in (("length", 1), ("area", 2)):
            values = [_in_unit(share, size, unit, power, lead) for share in adding]
            parts = [
                value * share.fraction
                for value, share in zip(values, adding, strict=True)
                if value is not None
            ]
            _put(fields, size, unit, sum(parts) if len(parts) == len(adding) else None)
        _put(fields, "width_mean", unit, _mean_width(adding, unit, lead))
        if own_extent := _value(lead, SIZE_COLUMNS["extent"][unit]):
            _put(fields, "extent", unit, own_extent * extent / _extent([lead]))
        widest = _value(lead, SIZE_COLUMNS["width_max"][unit])
        if widest and lead.widths and fields.get("width_origin") != "gauge":
            _put(fields, "width_max", unit, widest * lead.widths[1])
    if measured := [share for share in adding if share.widths]:
        is_exact = [not _fields(share).get("width_mean_is_bound") for share in measured]
        exact = np.average(is_exact, weights=list(map(_length, measured)))
        fields["width_mean_is_bound"] = bool(exact < _MOSTLY)
    if fields.get("width_mean_is_bound"):
        fields |= dict.fromkeys(SIZE_COLUMNS["width_mean_uncertainty"])
    fields["area_px"] = round(float(fields["area_px"] or 0))
    fields["scale_uncertainty"] = max(_value(share, "scale_uncertainty") or 0 for share in adding) or None
    return fields


def _fields(share: Share) -> Fields:
    measurement = share.sighting.finding.measurement
    return dict(measurement.fields) if measurement else {}


def _value(share: Share, column: str) -> float | None:
    value = _fields(share).get(column)
    return None if value is None else float(value)


def _put(fields: Fields, size: str, unit: int, value: float | None) -> None:
    fields[SIZE_COLUMNS[size][unit]] = None if value is None else round(value, 4 if unit == _MM else 2)


def _in_unit(share: Share, size: str, unit: int, power: int, lead: Share) -> float | None:
    """A `size` of the share's whole finding, in millimetres or in the pixels of the `lead`."""
    value = _value(share, SIZE_COLUMNS[size][unit])
    if value is None or unit == _MM:
        return value
    return float(value * (share.sighting.pixel / lead.sighting.pixel) ** power)


def _length(share: Share) -> float:
    """On the plane."""
    return float(share.fraction * share.sighting.body.length)


def _tells_width(share: Share, shares: Sequence[Share]) -> bool:
    return share is shares[0] or _length(share) > _LEAST_FOR_WIDTH * share.sighting.reach


def _mean_width(shares: Sequence[Share], unit: int, lead: Share) -> float | None:
    known = [
        (width * share.widths[0], _length(share))
        for share in shares
        if share.widths and (width := _in_unit(share, "width_mean", unit, 1, lead))
    ]
    return (
        float(np.average([width for width, _ in known], weights=[length for _, length in known]))
        if known
        else None
    )


def _extent(shares: Sequence[Share]) -> float:
    """The longest distance across their findings, on the plane."""
    corners = np.vstack([share.sighting.area.convex_hull.exterior.coords for share in shares])
    x, y = corners[cv2.convexHull((corners - corners[0]).astype(np.float32), returnPoints=False)[:, 0]].T
    return float(np.hypot(x[:, None] - x, y[:, None] - y).max())
