"""COCO: the format of our datasets and results, and of many other people's."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from damage_inst.core import rle
from damage_inst.core.classes import DamageClass, in_order
from damage_inst.core.defect import Box, Defect, unite
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import Annotation, Dataset, Entry
from damage_inst.datasets.shapes import Shape, as_points, rasterise
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.files import read_json, relative_name, replacing
from damage_inst.io.photos import check_size

FORMAT_VERSION = 1
_SIGNATURE = '{"info": {"generator": "damage-inst"'


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def load_dataset(path: Path | str, images: Path | str | None = None) -> Dataset:
    """Read a COCO file. Photos are relative to the file's folder, or to `images`."""
    path = Path(path)
    dataset, boxes_only = _parse(path, read_json(path), Path(images or path.parent))
    if boxes_only:
        raise InputError(f"{path}: {boxes_only} annotations have no outline. `convert` leaves those out.")
    return dataset


def _parse(path: Path, document: Any, folder: Path) -> tuple[Dataset, int]:
    """The dataset, and how many annotations it lacks because they are boxes alone."""
    with reading(path):
        if not is_coco(document):
            raise ValueError("is not a COCO dataset. Make one with `damage-inst convert`.")
        info = document.get("info")
        ours = isinstance(info, dict) and info.get("generator") == "damage-inst"
        if ours and info["format_version"] > FORMAT_VERSION:
            raise ValueError("was written by a newer damage-inst. Upgrade to read it.")
        classes = {category["id"]: DamageClass.from_json(category) for category in document["categories"]}
        entries = {image["id"]: _entry(image, folder) for image in document["images"]}
        if len(entries) < len(document["images"]) or len(classes) < len(document["categories"]):
            raise ValueError("two images, or two categories, have the same id.")
        boxes_only = 0
        for annotation in document["annotations"]:
            entry, cls = entries.get(annotation["image_id"]), classes.get(annotation["category_id"])
            if entry is None or cls is None:
                raise ValueError(f"annotation {annotation.get('id')} is of an unlisted image or category.")
            if not annotation.get("segmentation"):
                boxes_only += 1
            elif runs := _as_rle(annotation["segmentation"], cls, entry):
                entry.annotations.append(Annotation(cls, runs, float(annotation.get("score", 1))))
    return Dataset(in_order(classes.values()), list(entries.values())), boxes_only


def _entry(image: Mapping[str, Any], folder: Path) -> Entry:
    width, height = int(image["width"]), int(image["height"])
    check_size(width, height)
    return Entry(
        folder / image["file_name"].replace("\\", "/"),
        width,
        height,
        [],
        image.get("ignored", []),
        image.get("source"),
    )


def _as_rle(segmentation: Any, cls: DamageClass, entry: Entry) -> rle.Rle | None:
    if isinstance(segmentation, dict):
        if list(segmentation["size"]) != [entry.height, entry.width]:
            raise ValueError(f"a mask of {entry.path.name} is not the size of that photo.")
        rle.run_lengths(segmentation)
        return segmentation
    frame = Box(0, 0, entry.width, entry.height)
    drawn = (rasterise(Shape(cls.name, "area", as_points(ring)), cls, frame) for ring in segmentation if ring)
    parts = [part for part in drawn if part]
    return rle.encode(unite(parts), entry.width, entry.height) if parts else None


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    dataset, boxes_only = _parse(path, document, Path())
    if boxes_only and not any(entry.annotations for entry in dataset.entries):
        raise InputError(f"{path}: holds boxes but no outlines. Export polygons or masks.")
    context.note("boxes without an outline left out", boxes_only)
    for cls in dataset.classes:
        context.declare(cls)
    if document.get("info") and document["info"].get("generator") == "damage-inst":
        context.labelled.update(context.resolve(cls.name) for cls in dataset.classes)
    return [
        Sheet(path, (str(e.path),), partial(_draw, e, context), (e.width, e.height)) for e in dataset.entries
    ]


def _draw(entry: Entry, context: Context, _: Canvas) -> list[Defect]:
    return [Defect(context.resolve(d.cls.name), d.mask, d.x, d.y, d.score) for d in entry.drawn()]


def to_annotation(defect: Defect, width: int, height: int) -> dict[str, Any]:
    """A defect as `CocoWriter` takes it: a COCO annotation with its class's name in place of ids."""
    return {
        "class": defect.cls.name,
        "segmentation": rle.encode(defect, width, height),
        "bbox": [defect.x, defect.y, defect.mask.shape[1], defect.mask.shape[0]],
        "area": defect.area,
        "iscrowd": 0,
        **({} if defect.score == 1 else {"score": round(defect.score, 4)}),
    }


def save_dataset(dataset: Dataset, path: Path) -> None:
    """Write `dataset` to the COCO file `path`, for `load_dataset` to read."""
    with CocoWriter(path) as writer:
        for entry in dataset.entries:
            extra: dict[str, Any] = {}
            if entry.ignored_runs:
                extra["ignored"] = entry.ignored_runs
            if entry.source:
                extra["source"] = entry.source
            size = entry.width, entry.height
            writer.add(entry.path, *size, (to_annotation(each, *size) for each in entry.drawn()), **extra)
        writer.save(dataset.classes)


def refuse_foreign(path: Path) -> None:
    """Stop before replacing a file that we did not write."""
    if path.exists():
        with reading(path), path.open("rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE.encode():
                raise ValueError("exists, and damage-inst did not write it. Choose another name.")


class CocoWriter:
    """Builds a COCO file a photo at a time. Annotations wait on disk, so memory stays flat."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._images: list[dict[str, Any]] = []
        self._spool = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def add(
        self, photo: Path, width: int, height: int, annotations: Iterable[Mapping[str, Any]], **extra: Any
    ) -> None:
        image_id = len(self._images) + 1
        name = relative_name(photo, self.path.parent)
        self._images.append({"id": image_id, "file_name": name, "width": width, "height": height, **extra})
        self._spool.writelines(json.dumps({"image_id": image_id, **each}) + "\n" for each in annotations)

    def save(self, classes: Sequence[DamageClass], **info: Any) -> None:
        """Write the file, with the annotations of `classes` alone."""
        ids = {cls.name: number for number, cls in enumerate(classes, start=1)}
        head = {
            "info": {"generator": "damage-inst", "format_version": FORMAT_VERSION, **info},
            "licenses": [],
            "categories": [{"id": ids[cls.name], "supercategory": "", **cls.to_json()} for cls in classes],
            "images": self._images,
        }
        self._spool.seek(0)
        kept = (each for each in map(json.loads, self._spool) if each["class"] in ids)
        with replacing(self.path) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.write(json.dumps(head)[:-1] + ', "annotations": [')
            for number, each in enumerate(kept, start=1):
                annotation = {"id": number, "category_id": ids[each.pop("class")], **each}
                file.write(("\n" if number == 1 else ",\n") + json.dumps(annotation))
            file.write("\n]}\n")
