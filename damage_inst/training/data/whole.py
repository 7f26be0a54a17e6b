"""The papers' samples: a whole photo, padded, flipped, turned and fitted into a square."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from detectron2.config import CfgNode
from numpy.random import Generator

from damage_inst.core.defect import Box, Defect, as_bytes
from damage_inst.core.pieces import cut
from damage_inst.datasets.dataset import Entry
from damage_inst.io.photos import Pixels, resized


@dataclass(frozen=True)
class WholePhoto:
    size: int
    flips: bool = True
    turns: bool = True
    max_padding: int = 0
    zoom: tuple[float, float] = (1, 1)
    piece_size: int = 0  # in the square's pixels
    piece_overlap: float = 0.25

    @staticmethod
    def from_config(cfg: CfgNode, pieces: bool) -> "WholePhoto":
        c = cfg.INPUT
        return WholePhoto(
            c.SIZE, c.FLIPS, c.TURNS, c.MAX_PADDING, tuple(c.ZOOM), c.PIECE_SIZE * pieces, c.PIECE_OVERLAP
        )

    def __call__(self, entry: Entry, rng: Generator) -> tuple[Pixels, list[Defect]]:
        """The square, and its defects. Ignored regions come among them, with the class `IGNORED`."""
        left, top, right, bottom = rng.integers(0, self.max_padding + 1, 4).tolist()
        scale = self.size / max(left + entry.width + right, top + entry.height + bottom)
        scale *= float(np.exp(rng.uniform(*np.log(self.zoom))))
        pixels, defects = resized(entry.pixels(), scale), entry.defects() + entry.ignored()
        if self.piece_size:
            defects = cut(defects, max(round(self.piece_size / scale), 2), self.piece_overlap)
        defects = [_scaled(d, pixels.shape[1] / entry.width, pixels.shape[0] / entry.height) for d in defects]

        mirror_x, mirror_y = (self.flips and rng.random() < 0.5 for _ in range(2))
        quarter_turns = int(rng.integers(4)) if self.turns else 0
        if quarter_turns % 2:
            pixels, defects = (
                cv2.transpose(pixels),
                [replace(d, mask=d.mask.T, x=d.y, y=d.x) for d in defects],
            )
        height, width = pixels.shape[:2]
        if mirror_x != (quarter_turns in {2, 3}):
            pixels = cv2.flip(pixels, 1)
            defects = [replace(d, mask=d.mask[:, ::-1], x=width - d.box.x1) for d in defects]
        if mirror_y != (quarter_turns in {1, 2}):
            pixels = cv2.flip(pixels, 0)
            defects = [replace(d, mask=d.mask[::-1], y=height - d.box.y1) for d in defects]

        x, y = self._offset(left * scale, width, rng), self._offset(top * scale, height, rng)
        square = np.zeros((self.size, self.size, 3), np.uint8)
        shown = Box(x, y, x + width, y + height).within(Box.of(square))
        square[shown.slices()] = pixels[shown.slices(x, y)]
        return square, [kept for d in defects if (kept := d.moved(x, y).clipped(shown))]

    def _offset(self, padding: float, length: int, rng: Generator) -> int:
        """Where the photo starts: after its padding, or before the square if zooming made it larger."""
        spare = self.size - length
        return min(round(padding), spare) if spare >= 0 else int(rng.integers(spare, 1))


def _scaled(defect: Defect, scale_x: float, scale_y: float) -> Defect:
    """Resize a defect so that it never ends up empty, nor a hairline broken."""
    x0, y0, x1, y1 = (
        round(value * scale) for value, scale in zip(defect.box, (scale_x, scale_y) * 2, strict=True)
    )
    x0, y0 = max(min(x0, x1 - 1), 0), max(min(y0, y1 - 1), 0)
    method = cv2.INTER_AREA if scale_x < 1 else cv2.INTER_LINEAR
    share = cv2.resize(
        as_bytes(defect.mask) * np.uint8(255), (max(x1 - x0, 1), max(y1 - y0, 1)), interpolation=method
    )
    cutoff = min(0.5, scale_x / 2) if defect.cls.slender else 0.5
    return replace(defect, mask=share >= min(255 * cutoff, share.max()), x=x0, y=y0)
