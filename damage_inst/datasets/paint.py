"""From paint to classes: shades, soft edges, JPEG noise, and paint laid over the photo."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect, Mask, as_bytes, components, distance_to, paint
from damage_inst.datasets.palette import TOLERANCE, Palette
from damage_inst.datasets.sheet import Canvas, Context
from damage_inst.io.photos import Pixels

Labels = NDArray[np.uint8]  # the palette's paint number for each pixel, or 0
_SOLID = np.ones((5, 5), np.uint8)  # a patch of one colour this large is no edge
_NOISE = 24  # how far JPEG moves the background, in each channel


def covered(alpha: NDArray[np.uint8]) -> Mask:
    """Where a layer is at least half as opaque as its stroke gets, whatever the brush's opacity."""
    peak = cv2.dilate(alpha, np.ones((41, 41), np.uint8))
    return (alpha > peak // 2) & (alpha > 8)


def read_paint(
    pixels: Pixels, opaque: Mask | None, lossy: bool, palette: Palette, canvas: Canvas, context: Context
) -> list[Defect]:
    """The defects painted in `pixels`. A colour that is neither paint nor a blend is a `ValueError`."""
    if opaque is not None:
        pixels = pixels * opaque[..., None]
    backdrop = _backdrop(pixels, canvas, palette)
    over_photo = backdrop.ndim == 3
    slack = _NOISE if lossy or over_photo else 0
    difference = cv2.absdiff(pixels, backdrop if over_photo else (*backdrop.tolist(), 0))
    marked = cv2.inRange(difference, (0, 0, 0), (slack,) * 3) == 0
    if over_photo and not lossy:
        for each in palette.paints:
            marked |= cv2.inRange(pixels, each.colour, each.colour) > 0
    where = np.flatnonzero(marked)
    colours = pixels.reshape(-1, 3).take(where, axis=0)
    numbers = palette.match(colours)
    paints = _paints_in_use(colours, numbers, palette, context, lossy)

    labels = np.zeros(pixels.shape[:2], np.uint8)
    labels.flat[where] = numbers
    if is_soft := not numbers.all():
        # The faint rim of one shade can pass for another, so all but the paint itself is in doubt.
        doubtful = where[(numbers == 0) | ~_is_plain_paint(colours, paints, palette)]
        behind = backdrop.reshape(-1, 3)[doubtful] if over_photo else backdrop[None]
        _assign_blends(labels, pixels, doubtful, behind, paints, lossy or over_photo, palette, context)
    return [
        defect
        for number, each in enumerate(palette.paints, start=1)
        if number in paints or is_soft
        for defect in components(context.resolve(each.cls.name), labels == number)
    ]


def _backdrop(pixels: Pixels, canvas: Canvas, palette: Palette) -> NDArray[np.uint8]:
    """What lies under the paint: one colour near black or white, or else the whole photo."""
    step = max(min(pixels.shape[:2]) // 64, 1)
    sample = pixels[::step, ::step].reshape(-1, 3)
    bare = palette.match(sample) == 0
    plain = sample[bare & ((sample.max(axis=1) < TOLERANCE) | (sample.min(axis=1) > 255 - TOLERANCE))]
    colour = _commonest(plain) if len(plain) else np.zeros(3, np.uint8)

    def share_matching(backdrop: NDArray[np.uint8], slack: int) -> float:
        return float((np.abs(sample.astype(int) - backdrop).max(axis=1) <= slack)[bare].mean())

    if not bare.any() or (flat := share_matching(colour, 2)) > 0.9:
        return colour
    photo = canvas.pixels()
    return photo if share_matching(photo[::step, ::step].reshape(-1, 3), 12) > max(flat, 0.5) else colour


def _commonest(colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    sample = colours[:: len(colours) // 2000 + 1]
    _, first, counts = np.unique(sample @ [1 << 16, 1 << 8, 1], return_index=True, return_counts=True)
    return sample[first[counts.argmax()]]


def _paints_in_use(
    colours: NDArray[np.uint8], numbers: Labels, palette: Palette, context: Context, lossy: bool
) -> dict[int, NDArray[np.uint8]]:
    """The shade that this mask uses for each paint that it has."""
    paints = {}
    for number, each in enumerate(palette.paints, start=1):
        if len(own := np.flatnonzero(numbers == number)):
            paints[number] = _commonest(colours[own[:: len(own) // 2000 + 1]])
            listed = min((each.colour, *each.shades), key=lambda shade: _distance(paints[number], shade))
            shown = listed if lossy else tuple(paints[number].tolist())
            context.note(f"pixels of colour {shown} read as {each.cls.name}", len(own))
    return paints


def _is_plain_paint(
    colours: NDArray[np.uint8], paints: dict[int, NDArray[np.uint8]], palette: Palette
) -> Mask:
    ranges = [(each.colour, each.colour) for each in palette.paints]
    ranges += [(tuple((shade - 16.0).tolist()), tuple((shade + 16.0).tolist())) for shade in paints.values()]
    return np.any([cv2.inRange(colours[:, None], low, high)[:, 0] for low, high in ranges], axis=0)


def _distance(a: NDArray | Sequence[int], b: NDArray | Sequence[int]) -> NDArray[np.float32]:
    return np.asarray(np.linalg.norm(np.subtract(a, b, dtype=np.float32), axis=-1), np.float32)


def _assign_blends(
    labels: Labels,
    pixels: Pixels,
    where: NDArray[np.intp],
    behind: NDArray[np.uint8],
    paints: dict[int, NDArray[np.uint8]],
    noisy: bool,
    palette: Palette,
    context: Context,
) -> None:
    """Give each pixel at `where` to the nearer end of the two-colour mix that explains it best."""
    colours = pixels.reshape(-1, 3)[where].astype(np.float32)
    # A hairline in a JPEG never reaches its paint's colour, so every paint may mix with the backdrop.
    listed = {number: np.array(each.colour) for number, each in enumerate(palette.paints, start=1)}
    ends = {number: end.astype(np.float32) for number, end in {0: behind, **listed, **paints}.items()}
    misfit, numbers = np.full(len(where), np.inf), np.zeros(len(where), np.uint8)
    for a, b in [*((0, number) for number in listed), *combinations(paints, 2)]:
        span = ends[b] - ends[a]
        share = np.clip(((colours - ends[a]) * span).sum(axis=-1) / ((span**2).sum(axis=-1) + 1e-6), 0, 1)
        error = _distance(colours, ends[a] + share[:, None] * span) + (0 if b in paints else 8)
        numbers = np.where(error < misfit, np.where(share >= 0.5, b, a), numbers).astype(np.uint8)
        misfit = np.minimum(misfit, error)

    matched = labels.flat[where]
    stands = (matched > 0) & ((numbers > 0) | (misfit > _NOISE))
    labels.flat[where] = matched * stands
    pure = labels > 0
    labels.flat[where] = np.where(stands, matched, numbers)
    visible, foreign = np.zeros_like(pure), np.zeros_like(pure)
    visible.flat[where] = (_distance(colours, ends[0]) > TOLERANCE) & ~stands
    foreign.flat[where] = (misfit > TOLERANCE) & ~stands
    if not noisy and not pure.any() and (np.ptp(colours, axis=1) == 0).all():
        raise ValueError(
            "holds only grey. If that is a class's paint, give its --palette. "
            "If the masks are binary or indexed, name their values with --classes."
        )
    _refuse(pixels, _strange(pixels, labels, pure, visible, foreign, noisy))
    _absorb_fringes(labels, pure, noisy, palette)
    context.note("blended pixels given to the nearer colour", int((~stands).sum()))


def _strange(pixels: Pixels, labels: Labels, pure: Mask, visible: Mask, foreign: Mask, noisy: bool) -> Mask:
    """The pixels that can't be the edge of any paint."""
    spread = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _SOLID)
    solid = cv2.inRange(spread, (0, 0, 0), (6 if noisy else 0,) * 3) > 0
    strange = visible & solid
    if noisy:
        foreign = cv2.erode(as_bytes(foreign), np.ones((2, 2), np.uint8)) > 0
    if foreign.any():
        strange |= foreign & (distance_to(pure) > (8 if noisy else 4))
    if not noisy:  # a mark that would vanish altogether
        count, marks = cv2.connectedComponents(as_bytes(visible | (labels > 0)))
        kept = np.bincount(marks[labels > 0], minlength=count) > 0
        lost = (np.bincount(marks[visible], minlength=count) >= 8) & ~kept
        if lost.any():
            strange |= lost[marks]
    return strange


def _refuse(pixels: Pixels, strange: Mask) -> None:
    if strange.any():
        colour = _commonest(pixels[strange])
        y, x = np.argwhere(strange & (pixels == colour).all(axis=2))[0]
        raise ValueError(
            f"the colour {tuple(colour.tolist())} at x={x}, y={y} is not in the palette. "
            "Repaint it, or give another --palette: hadinata, mdmcs, or a file that lists it."
        )


def _absorb_fringes(labels: Labels, pure: Mask, noisy: bool, palette: Palette) -> None:
    """Hand each patch that is only the rim of another class's paint to that class."""
    patches = [
        (number, patch)
        for number, each in enumerate(palette.paints, start=1)
        for patch in components(each.cls, labels == number)
    ]
    for number, patch in sorted(patches, key=lambda each: each[1].area):
        core = pure[patch.box.slices()] & patch.mask
        if np.count_nonzero(core) > (4 if noisy else 0):
            continue
        window = patch.box.grown(2).within(Box.of(labels))
        around = labels[window.slices()][paint([patch.widened(2)], window)]
        others = around[(around != number) & (around != 0)]
        if len(others) >= patch.area / 2:
            labels[patch.box.slices()][patch.mask] = np.bincount(others).argmax()
