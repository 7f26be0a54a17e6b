"""COCO run-length encoding straight from and to cropped masks, never through a full frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, is_mostly_empty
from damage_inst.core.runs import Runs

Rle = Mapping[str, Any]  # {"size": [height, width], "counts": compressed text or a list}


def encode(defect: Defect, width: int, height: int) -> dict[str, Any]:
    """The defect, which must lie inside the photo, as compressed RLE."""
    runs = defect.pixels if isinstance(defect.pixels, Runs) else Runs.of(defect.pixels)
    tops = (runs.columns + defect.x) * height + defect.y
    edges, repeats = np.unique([tops + runs.starts, tops + runs.stops], return_counts=True)
    edges = edges[repeats == 1]  # a run that goes on from one column into the next has no edge there
    counts = np.diff(edges[edges < width * height], prepend=0, append=width * height)
    return compressed({"size": [height, width], "counts": counts})


def compressed(rle: Rle) -> dict[str, Any]:
    """`rle` with its counts as text, if they are not so already."""
    height, width = rle["size"]
    if isinstance(rle["counts"], str):
        return dict(rle)
    packed = coco_mask.frPyObjects(dict(rle), height, width)
    return {"size": [height, width], "counts": packed["counts"].decode("ascii")}


def run_lengths(rle: Rle) -> NDArray[np.int64]:
    """The alternating lengths of background and mask, checked against the frame's size."""
    counts = rle["counts"]
    if isinstance(counts, str | bytes):
        lengths = _decompress(counts.encode() if isinstance(counts, str) else counts)
    else:
        lengths = np.array(counts, np.int64)
    height, width = rle["size"]
    if lengths.ndim != 1 or (lengths < 0).any() or lengths.sum() != height * width:
        raise ValueError(f"a mask's run lengths don't add up to its size, {width}×{height}.")
    return lengths


def decode(rle: Rle, cls: DamageClass, score: float = 1.0) -> Defect | None:
    """The defect that `rle` holds, or None if it holds no pixel."""
    height = int(rle["size"][0])
    ends = np.cumsum(run_lengths(rle))
    starts, stops = ends[: len(ends) // 2 * 2].reshape(-1, 2).T
    starts, stops = starts[stops > starts], stops[stops > starts]
    if len(starts) == 0:
        return None
    columns, rows = np.divmod(starts, height)
    last_rows = rows + stops - starts
    top, bottom = (0, height) if last_rows.max() > height else (int(rows.min()), int(last_rows.max()))
    left, right = int(columns[0]), int(stops[-1] - 1) // height + 1
    if is_mostly_empty((bottom - top, right - left), int((stops - starts).sum())):
        return Defect(cls, _runs(starts, stops, height, Box(left, top, right, bottom)), left, top, score)
    box_starts = (columns - left) * (bottom - top) + rows - top
    edges = np.column_stack([box_starts, box_starts + stops - starts]).ravel()
    lengths = np.diff(edges, prepend=0, append=(right - left) * (bottom - top))
    by_column = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(right - left, bottom - top)
    return Defect(cls, np.ascontiguousarray(by_column.T), left, top, score)


def _runs(starts: NDArray[np.int64], stops: NDArray[np.int64], height: int, box: Box) -> Runs:
    """COCO's runs, which go on from one column of `height` pixels into the next, as those of `box`."""
    breaks = np.arange(box.x0, box.x1) * height
    breaks = breaks[np.searchsorted(starts, breaks) > np.searchsorted(stops, breaks, side="right")]
    starts, stops = (np.sort(np.concatenate([edges, breaks])) for edges in (starts, stops))
    is_apart = (starts[1:] > stops[:-1]) | (starts[1:] % height == 0)  # a file may have gaps of no length
    starts, stops = starts[np.append(True, is_apart)], stops[np.append(is_apart, True)]
    columns, rows = np.divmod(starts, height)
    return Runs(box.shape, columns - box.x0, rows - box.y0, rows - box.y0 + stops - starts)


def _decompress(text: bytes) -> NDArray[np.int64]:
    """Undo pycocotools' `rleToString`, which has no inverse there short of a full frame."""
    # Each character holds five bits of a number, lowest first, and a sixth that says "more follow".
    codes = np.frombuffer(text, np.uint8).astype(np.int64) - 48
    if len(codes) == 0 or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("a mask's `counts` is not COCO's compressed RLE.")
    last = np.flatnonzero(codes & 32 == 0)
    sizes = np.diff(last, prepend=-1)
    first = last - sizes + 1
    numbers = np.add.reduceat((codes & 31) << 5 * (np.arange(len(codes)) - np.repeat(first, sizes)), first)
    numbers -= np.where(codes[last] & 16, 1 << 5 * sizes, 0)
    # From the fourth on, each number is the difference to the one two places before it.
    numbers[1::2] = np.cumsum(numbers[1::2])
    numbers[2::2] = np.cumsum(numbers[2::2])
    return numbers
