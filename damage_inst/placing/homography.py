"""Maps between views of a plane. Points count from the top left corner of a picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points

Matrix = NDArray[np.float64]  # 3×3
Size = tuple[int, int]  # width and height


def mapped(matrix: Matrix, points: Points) -> Points:
    """Where `matrix` takes `points`."""
    lifted = points @ matrix[:, :2].T + matrix[:, 2]
    return lifted[:, :2] / lifted[:, 2:]


def depths(matrix: Matrix, points: Points) -> NDArray[np.float64]:
    """Their sign changes at the horizon."""
    return points @ matrix[2, :2] + matrix[2, 2]


def zoom(matrix: Matrix, points: Points) -> NDArray[np.float64]:
    """How many times longer `matrix` makes a short step at each point, averaged over its directions."""
    return np.sqrt(np.abs(np.linalg.det(matrix) / depths(matrix, points) ** 3))


def scaling(x: float, y: float | None = None) -> Matrix:
    """Stretches by `x` across, and by `y` down, which is the same unless it is given."""
    return np.diag([x, x if y is None else y, 1.0])


def shift(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def corners(size: Size) -> Points:
    """Of a picture of `size`, clockwise from the top left."""
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float) * size


def middle(size: Size) -> Points:
    """Of a picture of `size`, as an array of one point."""
    return np.array([size]) / 2


def similarity(source: Points, target: Points) -> Matrix:
    """The shift, turn and zoom that best take the points `source` to `target`."""
    z, w = source @ (1, 1j), target @ (1, 1j)
    factor = np.vdot(z - z.mean(), w - w.mean()) / np.vdot(z - z.mean(), z - z.mean())
    offset = w.mean() - factor * z.mean()
    return np.array(
        [[factor.real, -factor.imag, offset.real], [factor.imag, factor.real, offset.imag], [0, 0, 1]]
    )


def warped(picture: NDArray, matrix: Matrix, size: Size, interpolation: int = cv2.INTER_LINEAR) -> NDArray:
    """`picture` as `matrix` takes it into a frame of `size`. Beyond its edge, that edge goes on."""
    between_centres = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)
    return cv2.warpPerspective(
        picture, between_centres, size, flags=interpolation, borderMode=cv2.BORDER_REPLICATE
    )


def is_inside(points: Points, size: Size, margin: float = 0) -> NDArray[np.bool_]:
    """Whether each point lies at least `margin` within a picture of `size`."""
    return ((points >= margin) & (points <= np.subtract(size, margin))).all(axis=1)
