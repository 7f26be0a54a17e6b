"""A surface's photos as one picture."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import Pixels, resized
from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix, Size
from damage_inst.reports.photo_files import PREVIEW_SIDE
from damage_inst.survey.photos import Photo
from damage_inst.survey.state import PhotoState
from damage_inst.survey.surfaces.surface import Surface

_LONGEST_SIDE, _MOST_PIXELS = 8192, 12_000_000
_FEATHER = 128  # samples a side of a photo's weight
_MOST_GAIN = 1.5  # by which a photo is brightened or darkened to match its neighbours
_PAPER = 255


@dataclass(frozen=True)
class Frame:
    """The part of a surface's plane that its mosaic shows."""

    matrix: Matrix  # from the plane to the mosaic's pixels
    size: Size

    @staticmethod
    def of(surface: Surface) -> "Frame":
        """It holds all of `surface`, and is no finer than the previews that it is made of."""
        corners, finest = [], []
        for state in surface.states:
            size, matrix = state.photo.file.size, surface.places[state.photo.id].matrix
            corners.append(homography.mapped(matrix, homography.corners(size)))
            finest.append(
                min(PREVIEW_SIDE / max(size), 1) / homography.zoom(matrix, homography.middle(size))[0]
            )
        origin, span = np.vstack(corners).min(axis=0), np.ptp(np.vstack(corners), axis=0)
        zoom = min(np.median(finest), _LONGEST_SIDE / span.max(), np.sqrt(_MOST_PIXELS / span.prod()))
        width, height = np.maximum(np.rint(span * zoom), 1).astype(int).tolist()
        return Frame(homography.scaling(zoom) @ homography.shift(*-origin), (width, height))

    @property
    def zoom(self) -> float:
        """Its pixels for one unit of the plane."""
        return float(self.matrix[0, 0])


def compose(surface: Surface, frame: Frame, preview: Callable[[Photo], Pixels]) -> Pixels:
    """The mosaic of `surface` in `frame`, from each photo's `preview`. Photos fade into each other."""
    canvas = np.full((*frame.size[::-1], 3), _PAPER, np.uint8)
    covered = np.zeros(frame.size[::-1], np.float32)
    ramp = 1 - np.abs(np.linspace(-1, 1, _FEATHER + 2, dtype=np.float32)[1:-1])
    feather = np.pad(np.outer(ramp, ramp) ** 2, 1)

    def piece(state: PhotoState) -> tuple[Box, Pixels, NDArray[np.float32]] | None:
        size, matrix = state.photo.file.size, frame.matrix @ surface.places[state.photo.id].matrix
        corners = homography.mapped(matrix, homography.corners(size))
        box = Box(
            *corners.min(axis=0).astype(int).tolist(), *np.ceil(corners.max(axis=0)).astype(int).tolist()
        )
        box, zoom = box.within(Box.of(canvas)), homography.zoom(matrix, homography.middle(size))[0]
        try:
            pixels = preview(state.photo)
        except InputError:  # the report names it
            return None
        if not all(box.shape):
            return None
        pixels = resized(pixels, min(zoom * size[0] / pixels.shape[1], 1))
        matrix = homography.shift(-box.x0, -box.y0) @ matrix @ homography.scaling(*size)
        from_pixels = matrix @ homography.scaling(1 / pixels.shape[1], 1 / pixels.shape[0])
        from_feather = matrix @ homography.scaling(1 / _FEATHER) @ homography.shift(-1, -1)
        weight = homography.warped(feather, from_feather, box.shape[::-1], cv2.INTER_NEAREST)
        return box, homography.warped(pixels, from_pixels, box.shape[::-1]), weight / np.float32(zoom**2)

    for box, pixels, weight in filter(None, threaded_map(piece, surface.states)):
        below, before = canvas[box.slices()], covered[box.slices()]
        if surface.ground is None:
            pixels = _matched(pixels, below, (weight > 0) & (before > 0))
        is_bare = (weight + before == 0).astype(np.float32)
        share = weight / (weight + before + is_bare)
        below[:] = cv2.blendLinear(pixels, below, share, 1 - share)
        before += weight
    return canvas


def _matched(pixels: Pixels, below: Pixels, is_shared: NDArray[np.bool_]) -> Pixels:
    """`pixels`, most of the way to the brightness of what is `below`. All the way would drift."""
    own, other = (sum(cv2.mean(each, is_shared.view(np.uint8))) + 1 for each in (pixels, below))
    return cv2.convertScaleAbs(pixels, alpha=float(np.clip((other / own) ** 0.8, 1 / _MOST_GAIN, _MOST_GAIN)))
