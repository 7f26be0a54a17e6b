"""The Berkeley segmentation set's `.seg` and `.mat` files, which CrackForest uses."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.errors import reading
from damage_inst.datasets.formats.fields import Fields, Side
from damage_inst.io.photos import check_size

SUFFIXES = (".mat", ".seg")


class _Header(Fields):
    width: Side
    height: Side


def read_segments(path: Path) -> NDArray[np.int32]:
    """Each pixel's segment number as the file has it, but 0 for the first segment, the background."""
    with reading(path):
        return _read_mat(path) if path.suffix.lower() == ".mat" else _read_seg(path)


def _read_seg(path: Path) -> NDArray[np.int32]:
    head, found, body = path.read_text(encoding="utf-8-sig").partition("\ndata")
    numbers = np.array(body.split(), np.int32)
    if not found or len(numbers) % 4:
        raise ValueError("is not a .seg file: a header, `data`, and lines of segment, row and two columns.")
    header = _Header.model_validate(dict(line.strip().partition(" ")[::2] for line in head.splitlines()))
    check_size(header.width, header.height)
    segments = np.zeros((header.height, header.width), np.int32)
    for segment, row, first, last in numbers.reshape(-1, 4).tolist():
        if not (0 <= row < header.height and 0 <= first <= last < header.width):
            raise ValueError(f"the run `{segment} {row} {first} {last}` lies outside the photo.")
        segments[row, first : last + 1] = segment
    return segments


def _read_mat(path: Path) -> NDArray[np.int32]:
    try:
        from scipy.io.matlab import MatReadError, loadmat
    except ImportError as error:
        raise ValueError("needs SciPy to be read. Run `pip install scipy`.") from error
    try:
        variables = loadmat(path, simplify_cells=True)
    except (MatReadError, NotImplementedError, IndexError) as error:  # the last is SciPy's for a cut header
        raise ValueError("is not a MATLAB file of version 7 or older, or is damaged.") from error
    match variables.get("groundTruth"):
        case {"Segmentation": np.ndarray(ndim=2) as segments}:
            return np.where(segments == 1, 0, segments).astype(np.int32)  # MATLAB counts from 1
    raise ValueError("has no `groundTruth.Segmentation` by one annotator, as CrackForest's files have.")
