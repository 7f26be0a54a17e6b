"""Thinning a mask to its centreline, in time that follows the mask's pixels and not its box."""

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Mask

# The eight neighbours as (row, column), anticlockwise from the east.
NEIGHBOURS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def _removable() -> NDArray[np.bool_]:
    """Guo & Hall's (1989) rule for each of its two passes and each of the 256 neighbourhoods."""
    x = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    side, corner, next_side = x[0::2], x[1::2], np.roll(x[0::2], -1, axis=0)
    one_crossing = (~side & (corner | next_side)).sum(axis=0) == 1
    neighbours = np.minimum((side | corner).sum(axis=0), (corner | next_side).sum(axis=0))
    simple = one_crossing & (neighbours >= 2) & (neighbours <= 3)
    return np.array([simple & ~((x[1] | x[2] | ~x[7]) & x[0]), simple & ~((x[5] | x[6] | ~x[3]) & x[4])])


_REMOVABLE = _removable()


def thin(mask: Mask) -> Mask:
    """The same result as `skimage.morphology.thin`, which sweeps the whole box on every pass."""
    grid = np.ascontiguousarray(np.pad(mask, 1))
    flat = grid.reshape(-1)
    steps = NEIGHBOURS @ [grid.shape[1], 1]
    active = np.flatnonzero(flat)
    removed_before = active
    turn = 0
    while len(active):
        codes = np.packbits(flat[active[:, None] + steps], axis=1, bitorder="little")[:, 0]
        removed = active[_REMOVABLE[turn % 2][codes]]
        flat[removed] = False
        # Only a pixel whose neighbourhood changed since this pass last ran needs another look.
        changed = (np.concatenate([removed, removed_before if turn else removed])[:, None] + steps).ravel()
        changed = changed if turn else np.concatenate([changed, active[codes != 255]])
        changed = np.sort(changed[flat[changed]])
        active = changed[np.diff(changed, prepend=-1) > 0]
        removed_before, turn = removed, turn + 1
    return grid[1:-1, 1:-1]
