"""Photos of a flat scene as a hand-held camera would take them: cut out, tilted, blurred and relit."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from damage_inst.core.defect import Defect, as_bytes, components
from damage_inst.io.photos import Pixels
from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix, Size
from damage_inst.synthetic.brushes import blur, noise, shade, to_bytes


@dataclass(frozen=True)
class Shot:
    pixels: Pixels
    matrix: Matrix  # from the scene's pixels to the photo's

    def labels(self, defects: Iterable[Defect]) -> list[Defect]:
        """What it shows of the scene's `defects`, each connected part apart."""
        size, parts = self.pixels.shape[1::-1], []
        for defect in defects:
            matrix = self.matrix @ homography.shift(defect.x - 1, defect.y - 1)
            shares = homography.warped(255 * as_bytes(np.pad(defect.mask, 1)), matrix, size)
            parts += components(defect.cls, shares >= 112)  # under half, so that a hairline stays whole
        return [part for part in parts if part.area >= 12]


def shoot(
    scene: Pixels,
    rng: Generator,
    centre: tuple[float, float],
    size: Size,
    zoom: float = 1,
    tilt: float = 12,
    softness: float = 1,
) -> Shot:
    """A photo of a part of `scene`.

    Args:
        scene: The flat wall.
        rng: Decides the tilt, the lens, the blur and the light.
        centre: The point of the scene that is in the photo's middle.
        size: The photo's width and height.
        zoom: Its pixels for one of the scene's, in its middle.
        tilt: The most that the camera is turned about either axis of the wall, in degrees.
        softness: The most blur, as a sigma in pixels.
    """
    turn = cv2.Rodrigues(np.radians(rng.uniform(-1, 1, 3) * (tilt, tilt, tilt / 3)))[0]
    focal = rng.uniform(0.7, 1.1) * max(size)
    camera = homography.shift(*homography.middle(size)[0]) @ homography.scaling(focal)
    pose = np.column_stack([turn[:, :2], (0, 0, focal / zoom)])
    matrix = camera @ pose @ homography.shift(-centre[0], -centre[1])
    source = blur(scene, 0.45 / zoom) if zoom < 0.8 else scene  # type: ignore[arg-type]
    image = homography.warped(source, matrix, size, cv2.INTER_CUBIC).astype(np.float32)
    image = blur(image, rng.uniform(0.3, max(softness, 0.3)))
    shade(image, rng.uniform(0.7, 1.15) * (1 + 0.08 * noise(rng, image.shape, max(size) / 2)))
    image += 1.5 * rng.standard_normal((*image.shape[:2], 1), np.float32)
    return Shot(to_bytes(image), matrix)
