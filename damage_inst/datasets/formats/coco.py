"""COCO: the format of our datasets and results, and of many other people's."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from pycocotools import mask as coco_mask
from pydantic import field_validator

from damage_inst.core import rle
from damage_inst.core.classes import (
    BACKGROUND,
    BUILT_IN,
    IGNORED,
    RESERVED,
    ClassFields,
    DamageClass,
    find_class,
    in_order,
    without_number,
)
from damage_inst.core.defect import Box, Defect, unite
from damage_inst.core.errors import reading
from damage_inst.datasets.dataset import Annotation, Dataset, Entry
from damage_inst.datasets.folders import part_named
from damage_inst.datasets.formats.fields import Fields, Side
from damage_inst.datasets.shapes import Shape, as_points, rasterise
from damage_inst.datasets.sheet import BOXES_LEFT_OUT, Canvas, Context, Sheet
from damage_inst.io.files import read_json, relative_name, replacing
from damage_inst.io.photos import check_size

FORMAT_VERSION = 1
_SIGNATURE = '{"info": {"generator": "damage-inst"'


class _Runs(Fields):
    size: tuple[Side, Side]  # height and width
    counts: str | list[int]


class _Category(ClassFields):
    id: str


class _Image(Fields):
    id: str
    file_name: str
    width: Side
    height: Side
    ignored: tuple[_Runs, ...] = ()
    source: Any = None  # ours is text; in other people's files, the name may mean anything


class _Annotation(Fields):
    image_id: str
    category_id: str
    segmentation: _Runs | list[list[float]] | None = None
    score: float = 1
    ignore: bool | None = None

    @field_validator("segmentation", mode="before")
    @classmethod
    def _as_rings(cls, segmentation: object) -> object:
        match segmentation:
            case [int() | float(), *_]:  # one polygon, without the list around it
                return [segmentation]
            case [] | [[]] | "":
                return None
        return segmentation or None


class _Document(Fields):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "categories", "annotations"} <= document.keys()


def _is_ours(document: Any) -> bool:
    match document:
        case {"info": {"generator": "damage-inst", "format_version": version}}:
            if version not in range(1, FORMAT_VERSION + 1):
                raise ValueError("was written by a newer damage-inst. Upgrade to read it.")
            return True
    return False


def load_dataset(path: Path | str, images: Path | str | None = None) -> Dataset:
    """Read the COCO file `path`. Its photos are relative to its folder, or to the folder `images`.

    Of another tool's file, the classes are those that occur in it, as after `convert`.
    """
    path = Path(path)
    return _to_dataset(path, read_json(path), Path(images or path.parent))


def load_predictions(path: Path, truth: Path, images: Path | str | None = None) -> Dataset:
    """Read a COCO file, or a results list such as Detectron2's, whose ids are those of the file `truth`."""
    document = read_json(path)
    if not isinstance(document, list):
        return _to_dataset(path, document, Path(images or path.parent))
    whole = {**read_json(truth), "annotations": document}
    return _to_dataset(path, whole, Path(images or truth.parent))


def _to_dataset(path: Path, document: Any, folder: Path) -> Dataset:
    with reading(path):
        if not is_coco(document):
            raise ValueError("is not a COCO dataset. Make one with `damage-inst convert`.")
        fields, ours = _Document.model_validate(document), _is_ours(document)
        classes = [each.to_class() if ours else _foreign_class(each) for each in fields.categories]
        entries, boxes = _entries(fields, classes, folder, ours)
        if boxes:
            raise ValueError(f"{boxes} annotations have no outline. `convert` leaves those out.")
    if ours:
        return Dataset(in_order(classes), entries)
    occurring = {annotation.cls for entry in entries for annotation in entry.annotations}
    return Dataset(in_order(occurring or set(classes) - set(RESERVED)), entries)


def _foreign_class(category: _Category) -> DamageClass:
    reserved = find_class(category.name, RESERVED)
    numbered = find_class(without_number(category.name), BUILT_IN)
    cls = category.to_class()
    return reserved or (numbered if numbered and numbered != cls else cls)


def _entries(
    fields: _Document, classes: Sequence[DamageClass], folder: Path, ours: bool
) -> tuple[list[Entry], int]:
    """The photos with their annotations, and how many they lack because those are boxes alone."""
    class_of = {category.id: cls for category, cls in zip(fields.categories, classes, strict=True)}
    entries = {image.id: _entry(image, folder, ours) for image in fields.images}
    if len(entries) < len(fields.images) or len(class_of) < len(classes):
        raise ValueError("two images, or two categories, have the same id.")
    boxes = 0
    for number, annotation in enumerate(fields.annotations):
        entry, cls = entries.get(annotation.image_id), class_of.get(annotation.category_id)
        if entry is None or cls is None:
            raise ValueError(f"annotations.{number} is of an unlisted image or category.")
        if annotation.segmentation is None:
            boxes += 1
        elif (runs := _as_rle(annotation.segmentation, entry)) is None:
            continue
        elif cls == IGNORED or annotation.ignore:
            entry.ignored_runs.append(runs)
        elif ours or cls != BACKGROUND:
            entry.annotations.append(Annotation(cls, runs, annotation.score))
    return list(entries.values()), boxes


def _entry(image: _Image, folder: Path, ours: bool) -> Entry:
    check_size(image.width, image.height)
    entry = Entry(folder / image.file_name.replace("\\", "/"), image.width, image.height)
    entry.ignored_runs += filter(None, (_as_rle(runs, entry) for runs in image.ignored))
    entry.source = str(image.source) if ours and image.source else None
    return entry


def _as_rle(segmentation: _Runs | list[list[float]], entry: Entry) -> rle.Rle | None:
    if isinstance(segmentation, _Runs):
        if segmentation.size != (entry.height, entry.width):
            raise ValueError(f"a mask of {entry.path.name} is not the size of that photo.")
        runs = {"size": list(segmentation.size), "counts": segmentation.counts}
        rle.run_lengths(runs)
        return runs
    frame = Box(0, 0, entry.width, entry.height)
    drawn = (
        rasterise(Shape("COCO", "area", as_points(ring)), IGNORED, frame) for ring in segmentation if ring
    )
    parts = [part for part in drawn if part]
    return rle.encode(unite(parts), entry.width, entry.height) if parts else None


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    fields, ours = _Document.model_validate(document), _is_ours(document)
    for category in fields.categories:
        context.declare(category.to_class())
        if ours:
            context.expect(category.name)
    numbered = {str(number): name for number, name in context.numbered.items()}
    classes = [context.resolve(numbered.get(each.id, each.name)) for each in fields.categories]
    entries, boxes = _entries(fields, classes, Path(), ours)
    context.note(BOXES_LEFT_OUT, boxes)
    if ours:
        context.labelled.update(classes)
    return [_sheet(path, entry, part_named(path.stem)) for entry in entries]


def dataset_sheets(dataset: Dataset, context: Context) -> list[Sheet]:
    """The sheets of a dataset that is in memory already."""
    for cls in dataset.classes:
        context.declare(cls)
        context.expect(cls.name)
    renamed = {cls: context.resolve(cls.name) for cls in dataset.classes}
    context.labelled.update(renamed.values())
    sheets = []
    for entry in dataset.entries:
        annotations = [each._replace(cls=renamed[each.cls]) for each in entry.annotations]
        sheets.append(_sheet(entry.path, replace(entry, path=entry.path.absolute(), annotations=annotations)))
    return sheets


def _sheet(source: Path, entry: Entry, part: str | None = None) -> Sheet:
    size = entry.width, entry.height
    return Sheet(
        source, (str(entry.path),), partial(_draw, entry), size, part=part, source_photo=entry.source
    )


def _draw(entry: Entry, _: Canvas) -> list[Defect]:
    return [*entry.drawn(), *entry.ignored()]


def to_annotation(defect: Defect, width: int, height: int) -> dict[str, Any]:
    """A defect as `CocoWriter` takes it: a COCO annotation with its class's name in place of ids."""
    return _fields_of(Annotation(defect.cls, rle.encode(defect, width, height), defect.score))


def _fields_of(annotation: Annotation) -> dict[str, Any]:
    runs = rle.compressed(annotation.segmentation)
    return {
        "class": annotation.cls.name,
        "segmentation": runs,
        "bbox": coco_mask.toBbox(runs).astype(int).tolist(),
        "area": int(coco_mask.area(runs)),
        "iscrowd": 0,
        **({} if annotation.score == 1 else {"score": round(annotation.score, 4)}),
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
            writer.add(entry.path, entry.width, entry.height, map(_fields_of, entry.annotations), **extra)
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
