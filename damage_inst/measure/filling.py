"""Telling a crack that dirt has filled, in which the dark valley is only the shadow of one wall."""

import cv2
import numpy as np

from damage_inst.core.defect import Defect, Points
from damage_inst.io.photos import Pixels
from damage_inst.measure.centreline import contains
from damage_inst.measure.stations import Stations, median, sample_across
from damage_inst.measure.valleys import Valleys

_ASIDE = np.array([1, 1.4, 1.8, 2.3, 2.9, 3.6, 4.3, 5.1, 6])  # where the ground is sampled, in valley widths
_FLANK, _BEYOND = slice(0, 3), slice(5, None)
_REACH = 30  # pixels along the crack, and two widths more
_LEAST_WIDTH = 7  # pixels
_PATCH = 6  # pixels over which the surface's grain is alike
_FAINT = 60  # grey levels; beside a fainter valley, any stain would pass for dirt
# As shares of the valley's depth:
_DARK_FLANK = 0.22  # beside most of the crack
_DARK_OUTLINE = 0.2  # or under its outline, along a stretch of it
_LEAST_STRETCH = 45  # pixels


def is_filled(
    pixels: Pixels,
    stations: Stations,
    points: Points,
    normals: Points,
    valleys: Valleys,
    outline: Defect | None,
) -> bool:
    """Whether the ground beside the valleys is darker than the surface. Beside an open crack it is not."""
    widths = stations.mean(valleys.widths, _REACH, valleys.found, 2)
    # Beside a fine or narrow stretch lie the crack's own bends and blur, so the samples keep further off.
    widths = np.maximum(widths, max(median(widths), _LEAST_WIDTH))
    reach = _REACH + 2 * widths
    offsets = (np.concatenate([-_ASIDE, _ASIDE]) * (widths[:, None] + 1)).astype(np.float32)
    grey = sample_across(pixels, points, normals, offsets, cv2.INTER_NEAREST)

    sides = grey.reshape(len(points), 2, -1)
    darkness = sides[..., _BEYOND].mean(axis=2) - sides[..., _FLANK].mean(axis=2)
    moments = np.column_stack(
        [darkness, darkness**2, np.maximum(valleys.depths, _FAINT), np.ones(len(points))]
    )
    sums = stations.total(moments, reach)
    counts, means = sums[:, 5], sums / sums[:, 5:]
    flanks, squares, depths = means[:, :2], means[:, 2:4], means[:, 4]
    # On a rough surface, a short stretch has one dark flank by chance.
    chance = np.sqrt(np.maximum(squares - flanks**2, 0) / (counts[:, None] * stations.spacing / _PATCH))
    if median(((flanks - chance).max(axis=1) / depths)[valleys.found]) > _DARK_FLANK:
        return True
    if outline is None:
        return False

    # A loose outline takes in plain surface. One that takes in darker ground follows the crack's true edge.
    under = contains(outline, points[:, None] + offsets[..., None] * normals[:, None])
    # Other branches are under the outline too, but they are not joined to this one for long.
    joined = np.logical_and.accumulate(under.reshape(sides.shape), axis=2).reshape(grey.shape)
    joined &= valleys.found[:, None]
    parts = [joined.any(axis=1), joined.sum(axis=1), (grey * joined).sum(axis=1)]
    parts += [(~under).sum(axis=1), (grey * ~under).sum(axis=1)]
    wide, inside, grey_inside, outside, grey_outside = stations.total(np.column_stack(parts), reach).T
    darker_by = grey_outside / np.maximum(outside, 1) - grey_inside / np.maximum(inside, 1)
    is_dark = (wide > counts / 2) & (darker_by > _DARK_OUTLINE * depths)
    return bool(is_dark.sum() * stations.spacing > _LEAST_STRETCH)
