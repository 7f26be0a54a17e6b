"""Map cracking: whether a crack is a network, and how far apart its cracks lie."""

from collections.abc import Sequence

import cv2
import numpy as np

from damage_inst.core.defect import Points

_LEAST_CELLS = 3  # a fork, or a crack that parts around a stone and joins again, is no pattern
_LEAST_CELL_WIDTHS = 8  # how many widths of the outline across a cell must be


def cells(rings: Sequence[Points], signed_areas: Sequence[float], outline_width: float) -> list[Points]:
    """The outlines of the pieces of concrete that a crack encloses. Empty unless they make a pattern.

    Args:
        rings: The crack's outer edges and holes, in pixels.
        signed_areas: Of each ring; those of holes have the other sign.
        outline_width: The mean width of the crack's mask.
    """
    outward = np.sign(max(signed_areas, key=abs))
    least = (_LEAST_CELL_WIDTHS * outline_width) ** 2 / 4
    holes = [ring for ring, area in zip(rings, signed_areas, strict=True) if -outward * area > least]
    return holes if len(holes) >= _LEAST_CELLS else []


def spacing(enclosed: Sequence[Points], outline_width: float) -> float:
    """The side of a square as large as the cell that a typical point lies in, from crack to crack.

    Args:
        enclosed: What `cells` gives, in any unit.
        outline_width: In that unit.
    """
    areas = np.sort([cv2.contourArea((ring - ring[0]).astype(np.float32)) for ring in enclosed])
    return float(np.sqrt(areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)])) + outline_width
