"""Photoshop's layered PSD and PSB files."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, components, paint
from damage_inst.datasets.paint import covered, read_paint
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.datasets.specks import attach_specks
from damage_inst.io.photos import Pixels, check_size, to_rgb

logging.getLogger("psd_tools").setLevel(logging.ERROR)  # it warns of every Photoshop feature that it skips
warnings.filterwarnings("error", ".*channel replaced with black")  # which would lose a layer's paint

_COPY_NOISE = 3  # grey levels between two decodings of one photo


def read_sheets(path: Path, context: Context) -> list[Sheet]:
    with path.open("rb") as file:
        header = file.read(22)
    if not header.startswith(b"8BPS"):
        raise ValueError("is not a Photoshop file.")
    size = int.from_bytes(header[18:22]), int.from_bytes(header[14:18])
    check_size(*size)
    return [Sheet(path, (str(path),), partial(_draw, path, context), size, partial(_photo, path, context))]


def _open(path: Path) -> Any:
    from psd_tools import PSDImage

    return PSDImage.open(path)


def _class_label(layer: Any, context: Context) -> str | None:
    """The class that a layer's name gives, allowing for Photoshop's `Crack copy 2`."""
    plain = re.sub(r"([\s_-]+(copy|layer|mask)|[\s_-]*\d+)+$", "", layer.name, flags=re.IGNORECASE)
    return next((name for name in (layer.name, plain) if context.recognises(name)), None)


def _photo_layer(document: Any, context: Context) -> Any:
    """The bottom layer, if it fills the canvas and is not paint."""
    layer = next((each for each in document.descendants() if not each.is_group()), None)
    if layer is None or _class_label(layer, context) or not layer.has_pixels():
        return None
    image = _render(layer, document)
    if image.getchannel("A").getextrema()[0] == 0:
        return None
    colours = image.getcolors(256) or []  # none for a photo, which has more
    painted = (
        len(colours) > 1 and context.palette.match(np.array([c for _, c in colours], np.uint8)[:, :3]).any()
    )
    return None if painted else layer


def _render(layer: Any, document: Any) -> Image.Image:
    """The layer alone on the canvas, as RGBA."""
    canvas = Image.new("RGBA", document.size)
    try:
        image = layer.topil(apply_icc=False)
    except Warning as error:
        raise ValueError(f"layer {layer.name!r} is damaged. Save the file again.") from error
    if image is not None:
        canvas.paste(image.convert("RGBA"), layer.offset)
    elif layer.kind == "solidcolorfill":  # Photoshop stores no pixels for these, only a mask
        canvas = layer.composite(document.viewbox, apply_icc=False).convert("RGBA")
    return canvas


def _shown(layer: Any, document: Any) -> np.ndarray:
    """How much of each pixel the layer masks of a layer and of its groups let through, from 0 to 1."""
    share = np.ones(document.size[::-1], np.float32)
    while layer is not document:
        if layer.has_mask() and not layer.mask.disabled:
            mask = Image.new("L", document.size, layer.mask.background_color)
            if (image := layer.mask.topil()) is not None:
                mask.paste(image, (layer.mask.left, layer.mask.top))
            share *= np.asarray(mask) / np.float32(255)
        layer = layer.parent
    return share


def _photo(path: Path, context: Context) -> Pixels | None:
    document = _open(path)
    layer = _photo_layer(document, context)
    if layer is None or len((image := _render(layer, document)).getcolors(1) or ()) == 1:
        return None
    return to_rgb(image)


def _painted_layers(
    group: Any, label: str | None, photo: Any, context: Context
) -> Iterator[tuple[Any, str | None]]:
    for layer in group:
        if layer is photo:
            continue
        if not layer.visible:
            context.note(f"hidden layers called {layer.name!r} left out")
        elif layer.is_group():
            yield from _painted_layers(layer, _class_label(layer, context) or label, photo, context)
        elif layer.kind in {"pixel", "shape", "solidcolorfill", "smartobject"}:
            yield layer, _class_label(layer, context) or label
        else:
            context.note(f"{layer.kind} layers left out")


def _is_photo(colours: Pixels, canvas: Canvas) -> bool:
    return bool(np.median(cv2.absdiff(colours, canvas.pixels())) <= _COPY_NOISE)


def _draw(path: Path, context: Context, canvas: Canvas) -> list[Defect]:
    document = _open(path)
    if len(document) == 0:  # flattened
        return read_paint(
            to_rgb(document.topil(apply_icc=False)), None, False, context.palette, canvas, context
        )
    parts: dict[DamageClass, list[Defect]] = defaultdict(list)
    default = context.classes[0] if len(context.classes) == 1 else None
    for layer, label in _painted_layers(document, default, _photo_layer(document, context), context):
        rgba = np.asarray(_render(layer, document))
        opaque = covered((rgba[..., 3] * _shown(layer, document)).astype(np.uint8))
        colours = np.ascontiguousarray(rgba[..., :3])
        if opaque.all() and _is_photo(colours, canvas):  # a `Background copy`, where only paint counts
            label = None
        elif label and opaque.all():  # no transparency: the paint is on black or on white
            light = np.median(colours) > 127
            opaque = colours.min(axis=2) < 192 if light else colours.max(axis=2) > 63
        try:
            found = (
                components(context.resolve(label), opaque)
                if label
                else read_paint(colours, opaque, False, context.palette, canvas, context)
            )
        except ValueError as error:
            raise ValueError(f"layer {layer.name!r} is not named for a class, and {error}") from error
        for defect in found:
            parts[defect.cls].append(defect)
    frame = Box(0, 0, canvas.width, canvas.height)
    return attach_specks([d for cls, each in parts.items() for d in components(cls, paint(each, frame))])
