"""Finding the printed markers in a photo, and the edges of their cells to a fraction of a pixel."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels, fitted
from damage_inst.measure.marker import CELLS, DICTIONARY, MARKER_ID, marker_image
from damage_inst.measure.stations import sample_across

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)  # the marker's corners, in marker sides
_SEARCH_SIZES = (1600, 4800)  # pixels; the larger is tried if the smaller shows none
_PLACES = np.linspace(0.2, 0.8, 9)  # where along a cell's side its edge is read
_ACROSS = np.linspace(-1, 1, 33, dtype=np.float32)
_PLAIN = 7  # samples at each end of those, which show the two cells' own greys
_MOST_REACH = 5  # pixels to either side of an edge, once it is roughly known


@dataclass(frozen=True)
class Edges:
    """Points on the edges between a marker's black and white cells."""

    places: Points  # where each is printed, in marker sides
    lighter: Points  # the unit vector there from black to white
    seen: Points  # where each is in the photo
    corners: Points  # of the marker in the photo, roughly


def find_corners(pixels: Pixels) -> list[Points]:
    """The four corners of each marker, the largest first, counted from the photo's top left corner."""
    options = cv2.aruco.DetectorParameters()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(DICTIONARY), options)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    for longest in _SEARCH_SIZES:
        small = fitted(grey, longest)
        found, ids, _ = detector.detectMarkers(small)
        ours = [quad[0] for quad, number in zip(found, np.ravel(ids), strict=False) if number == MARKER_ID]
        if ours or small is grey:
            break
    zoom = np.divide(grey.shape, small.shape)[::-1]
    return sorted(((quad + 0.5) * zoom for quad in ours), key=side_of, reverse=True)


def side_of(corners: Points) -> float:
    """The side of a square as large as the marker, in pixels."""
    return float(cv2.contourArea(corners.astype(np.float32)) ** 0.5)


def find_edges(pixels: Pixels, corners: Points) -> Edges:
    """The edges of the marker at `corners`. Four corners alone can't show how the lens bends it."""
    places, lighter = _printed_edges()
    warp = cv2.getPerspectiveTransform(SQUARE.astype(np.float32), corners.astype(np.float32))
    seen, ahead = (
        cv2.perspectiveTransform(at[None], warp)[0] for at in (places, places + 0.4 / CELLS * lighter)
    )
    reach = np.hypot(*(ahead - seen).T)[:, None]
    towards = (ahead - seen) / reach
    for limit in (np.inf, _MOST_REACH, _MOST_REACH):
        near = np.minimum(reach, limit).astype(np.float32)
        grey = sample_across(pixels, seen - 0.5, towards, _ACROSS * near, cv2.INTER_LINEAR)
        black, white = grey[:, :_PLAIN].mean(axis=1), grey[:, -_PLAIN:].mean(axis=1)
        white_share = (grey.mean(axis=1) - black) / np.maximum(white - black, 1)
        seen = seen + towards * near * (1 - 2 * white_share.clip(0, 1))[:, None]
    return Edges(places, lighter, seen, corners)


@cache
def _printed_edges() -> tuple[Points, Points]:
    cells: NDArray = marker_image(1).astype(int)  # with a ring of white
    places, lighter = [], []
    for order, grid in ((1, cells), (-1, cells.T)):
        steps = np.sign(np.diff(grid, axis=1))
        for row, column in np.argwhere(steps):
            places += [(column, row - 1 + share)[::order] for share in _PLACES]
            lighter += [(steps[row, column], 0)[::order]] * len(_PLACES)
    return np.array(places) / CELLS, np.array(lighter, float)
