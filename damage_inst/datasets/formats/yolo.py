"""YOLO's polygons: a text file a photo, and the class names in a legend above them."""

import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import yaml
from PIL import ExifTags

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import Entry
from damage_inst.datasets.legend import Legends, is_named_as_legend, read_legend
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes
from damage_inst.datasets.sheet import BOXES_LEFT_OUT, Canvas, Context, Sheet
from damage_inst.io.files import replacing, write_text
from damage_inst.io.photos import open_image, read_exif, write_image

_BOX_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0)?(\s+[\d.eE-]+){4}")
_OUTLINE_LINE = re.compile(rb"^\S+([ \t]+\S+){6}", re.MULTILINE)


def is_label_file(path: Path, photos: PhotoIndex) -> bool:
    """Whether a text file is named for a photo, or starts as YOLO's do."""
    named = photos.namesakes(path.name) if is_named_as_legend(path) else photos.candidates(path.name)
    with reading(path), path.open("rb") as file:
        return bool(named or _BOX_LINE.match(file.read(256)))


def has_outlines(path: Path) -> bool:
    with reading(path):
        return bool(_OUTLINE_LINE.search(path.read_bytes()))


def read_sheets(paths: Sequence[Path], legends: Legends, context: Context) -> list[Sheet]:
    names_in = cache(partial(_class_names, legends, context))
    return [Sheet(path, (str(path),), partial(_draw, path, names_in(path.parent), context)) for path in paths]


def _class_names(legends: Legends, context: Context, folder: Path) -> dict[int, str]:
    far_above = (each / "data.yaml" for each in folder.absolute().parents)
    legend = legends.of(folder) or next((read_legend(path) for path in far_above if path.is_file()), None)
    if legend and legend.lists(context.classes):
        legend.introduce(context)
        return {**legend.numbers, **context.numbered}
    return dict(enumerate(context.classes)) or dict(context.numbered)


def _draw(path: Path, names: Mapping[int, str], context: Context, canvas: Canvas) -> list[Defect]:
    shapes = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        if not line.strip():
            continue
        with reading(f"{path}, line {number}"):
            class_id, *values = map(float, line.split())
            score = values.pop() if context.scores and len(values) % 2 else 1.0
            if len(values) == 4:
                context.note(BOXES_LEFT_OUT)
                continue
            if not names:
                raise InputError(
                    f"{path.parent}: no YAML file or class list names the classes. Give --classes a,b."
                )
            if class_id not in names:
                raise ValueError(f"class {class_id:g} has no name. The names are {dict(names)}.")
            points = as_points(values)
            if points.min() < -0.5 or points.max() > 1.5:
                raise ValueError("has points far outside 0 to 1. YOLO's are fractions of the photo's size.")
            shapes.append(
                Shape(names[int(class_id)], "area", points * [canvas.width, canvas.height], score=score)
            )
    return draw_shapes(shapes, context, canvas)


def write_photo(root: Path, name: Path, entry: Entry, classes: Sequence[DamageClass]) -> None:
    """Write `images/NAME` and `labels/NAME.txt` under `root`, where Ultralytics looks for them."""
    # It finds a photo's labels by the last `images` in the photo's path.
    name = Path(*(f"{folder}_" if folder == "images" else folder for folder in name.parent.parts), name.name)
    size = entry.width, entry.height
    lines = [
        f"{classes.index(defect.cls)} " + " ".join(f"{value:.7f}" for value in (ring / size).ravel()) + "\n"
        for defect in entry.drawn()
        for ring in defect.outlines
        if cv2.contourArea(ring, oriented=True) < 0  # holes run the other way round
    ]
    write_text(root / "labels" / f"{name}.txt", "".join(lines))
    with open_image(entry.path) as image:
        is_upright = read_exif(image).get(ExifTags.Base.Orientation, 1) == 1
        suffix = {"JPEG": ".jpg", "PNG": ".png"}.get(image.format or "")
        is_plain = is_upright and suffix and image.mode in {"RGB", "L"}
    if is_plain:  # a copy and not a link, as Ultralytics rewrites a JPEG that it finds flawed
        with replacing(root / "images" / f"{name}{suffix}") as scratch:
            shutil.copyfile(entry.path, scratch)
    else:
        write_image(root / "images" / f"{name}{suffix or '.png'}", entry.pixels(), quality=97)


def write_description(root: Path, parts: Sequence[str], classes: Sequence[DamageClass]) -> None:
    """Write `data.yaml`. Ultralytics insists on `train` and `val`, and takes paths from the file's folder."""
    folders = {part: Path("images", part).as_posix() for part in parts}
    train = folders.get("train", folders[parts[0]])
    description = {"train": train, "val": train} | {part: path for part, path in folders.items() if part}
    names = {number: cls.name for number, cls in enumerate(classes)}
    write_text(root / "data.yaml", yaml.safe_dump({**description, "names": names}, sort_keys=False))
