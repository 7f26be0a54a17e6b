"""Telling a set's masks from its photos, where both lie under one folder."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from damage_inst.datasets.folders import folder_within, role_of
from damage_inst.datasets.pairing import PhotoIndex

_PREVIEW = re.compile(r"[_.-](viz|vis|overlay|preview)$", re.IGNORECASE)


def tell_apart(images: Sequence[Path], photos: Sequence[Path], root: Path) -> tuple[list[Path], list[Path]]:
    """The masks among the `images` under `root`, and those of `photos` that are no masks or previews."""
    image_set, photo_set = {path.absolute() for path in images}, {path.absolute() for path in photos}
    if image_set == photo_set:
        mask_set, photo_set = _by_folder(image_set, root)
        # Masks in a folder of their own need not have their photos' names: there may be one for each defect.
        if not _pair_up(mask_set, photo_set) and (by_name := _by_name(image_set))[0]:
            mask_set, photo_set = by_name
    elif image_set > photo_set:
        mask_set = image_set - photo_set
        mask_set = {path for path in mask_set if role_of(folder_within(path, root)) == "mask"} or mask_set
    else:
        mask_set, photo_set = image_set, photo_set - image_set
    return (
        [path for path in images if path.absolute() in mask_set],
        [path for path in photos if path.absolute() in photo_set],
    )


def without_masks(photos: Sequence[Path], root: Path) -> list[Path]:
    """`photos`, less the masks and previews that a set holds beside the labels that are read."""
    doubtful = {path for path in photos if role_of(folder_within(path, root)) in {"mask", "preview"}}
    others = PhotoIndex(path for path in photos if path not in doubtful)
    return [path for path in photos if path not in doubtful or not others.candidates(str(path))]


def _by_folder(images: Collection[Path], root: Path) -> tuple[set[Path], set[Path]]:
    """The masks and the photos, as folders such as `images` and `masks` tell them apart."""
    roles = {path: role_of(folder_within(path, root)) for path in images}
    masks, photos, unknown = (
        {path for path in images if roles[path] == role} for role in ("mask", "photo", None)
    )
    if not masks and _pair_up(unknown, photos):  # `images`, and a folder of any name beside it
        return unknown, photos
    return (masks, photos | unknown) if photos or unknown else (set(), masks)


def _pair_up(masks: Collection[Path], photos: Collection[Path]) -> bool:
    index = PhotoIndex(photos)
    return any(index.candidates(mask.name) for mask in masks)


def _by_name(images: Collection[Path]) -> tuple[set[Path], set[Path]]:
    """A mask is what is named after another file, or the PNG that has a JPEG's name."""
    images = {path for path in images if not _PREVIEW.search(path.stem)}
    stems = PhotoIndex(images)
    not_png = PhotoIndex(path for path in images if path.suffix.lower() != ".png")
    masks = {
        path
        for path in images
        if stems.is_derived(path) or (path.suffix.lower() == ".png" and not_png.namesakes(str(path)))
    }
    return masks, images - masks
