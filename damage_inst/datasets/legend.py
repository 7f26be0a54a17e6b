"""Legends: the files in which a set itself says which number or colour is which class."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from damage_inst.core.classes import ClassFields, Colour, class_named, name_key, parse_colour
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.folders import PARTS, place_named
from damage_inst.datasets.sheet import Context
from damage_inst.io.files import is_litter, read_json, read_yaml
from damage_inst.io.spreadsheet import read_rows

YAML_SUFFIXES = frozenset({".yaml", ".yml"})
_FILE_NAME = re.compile(
    r"(.*[\W_])?(class(es)?|labels?|categories|colou?rs?|legend|palette|id2label|label2id)"
    r"([\W_]?(names?|map(ping)?|list|dict|colou?rs?|ids?|values?))?\.(txt|csv|json|ya?ml)|"
    r".*\.names|(meta|notes)\.json",
    re.IGNORECASE,
)
_LIST_KEYS = ("names", "class_names", "classes", "categories", "labels", "label", "id2label", "label2id")
_YAML_LIST = re.compile(rf"^\W*({'|'.join(_LIST_KEYS)})\W*:".encode(), re.MULTILINE)
_NAME_COLUMNS = ("name", "class_name", "class_names", "class", "category", "label")
_ID_COLUMNS = ("pixel_value", "value", "id", "class_id", "index")
_COLOUR_COLUMNS = ("colour", "color", "hex")

_NAME = r"(?P<name>[^\W\d][^,;:=\t]*?|_[^,;:=\t]*?)"
_GAP = r"[\s,;:=()\[\]]+"
_RGB = rf"(?P<red>\d+){_GAP}(?P<green>\d+){_GAP}(?P<blue>\d+)[)\]]?"
_COLOUR = rf"(?:{_RGB}|(?P<hex>#[0-9a-fA-F]{{6}}))"
_NUMBER = r"(?P<id>-?\d+)"
_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_NUMBER}{_GAP})?{_NAME}{_GAP}{_COLOUR}(?::.*)?",  # CVAT's labelmap.txt
        rf"\(?{_COLOUR}{_GAP}{_NAME}",  # CamVid's label_colors.txt
        rf"{_NUMBER}{_GAP}{_NAME}",
        rf"{_NAME}\s*[,;:=\t]\s*{_NUMBER}",
        r"(?!\d+$)(?P<name>[^,;:=\t]+)",  # classes.txt, obj.names
    )
]


class _Row(ClassFields):
    name: str = Field(validation_alias=AliasChoices("name", "title", "label", "class"), min_length=1)
    id: int | None = Field(None, validation_alias=AliasChoices("id", "value", "index"))
    is_listed: bool = True  # and not a key of a mapping, whose order means nothing


@dataclass(frozen=True, eq=False)
class Legend:
    path: Path
    rows: tuple[_Row, ...]
    numbers: dict[int, str]  # as stated, or else by place in the list
    colours: dict[Colour, str]

    def lists(self, names: Iterable[str]) -> bool:
        """Whether each of `names` is one of its classes."""
        return {class_named(name) for name in names} <= {class_named(row.name) for row in self.rows}

    def introduce(self, context: Context) -> None:
        """Tell `context` of its classes."""
        for row in self.rows:
            if row.slender is not None:
                context.declare(row.to_class())
            context.mention(row.name)
        context.notes[f"Class names are from {self.path.name}."] = 0


class Legends:
    """Finds the legend of each folder of labels under `root`. A `stated` file is the legend of them all.

    Two in one folder that disagree are an error if they `must_agree`, and else both are passed over.
    """

    def __init__(self, root: Path, stated: Path | None = None, must_agree: bool = True) -> None:
        self._root, self._must_agree = root.absolute(), must_agree
        self._stated = read_legend(stated) if stated else None
        self._found: dict[Path, Legend | None] = {}

    def of(self, folder: Path) -> Legend | None:
        """The nearest legend in or above `folder`."""
        for each in () if self._stated else self._upwards(folder.absolute()):
            if each not in self._found:
                self._found[each] = _legend_in(each, self._must_agree)
            if self._found[each]:
                return self._found[each]
        return self._stated

    def _upwards(self, folder: Path) -> Iterator[Path]:
        """Up to the root, and past it out of folders such as `train/masks`, which are inside a set."""
        yield folder
        for child, parent in zip((folder, *folder.parents), folder.parents, strict=False):
            is_inside = parent.is_relative_to(self._root) or place_named(child.name) in {"", *PARTS}
            if not is_inside:
                return
            yield parent


def _legend_in(folder: Path, must_agree: bool) -> Legend | None:
    """Of several that agree, the one that says most."""
    files = sorted(path for path in folder.iterdir() if not is_litter(path.name) and _may_be_legend(path))
    legends = sorted(
        filter(None, map(read_legend, files)), key=lambda each: (-len(each.colours), -len(each.rows))
    )
    for other in legends[1:]:
        for number, name in other.numbers.items():
            if name_key(legends[0].numbers.get(number, name)) != name_key(name):
                if not must_agree:
                    return None
                raise InputError(
                    f"{legends[0].path} and {other.path.name} give class {number} different names. "
                    "Keep one, or name the classes, as in --classes 1=crack,2=spalling."
                )
    return legends[0] if legends else None


def is_named_as_legend(path: Path) -> bool:
    return bool(_FILE_NAME.fullmatch(path.name))


def _may_be_legend(path: Path) -> bool:
    if is_named_as_legend(path):
        return path.is_file()
    return (
        path.suffix.lower() in YAML_SUFFIXES and path.is_file() and bool(_YAML_LIST.search(path.read_bytes()))
    )


def read_legend(path: Path) -> Legend | None:
    """The legend in a text, CSV, YAML or JSON file, or None if the file holds something else."""
    with reading(path):
        if path.suffix.lower() in YAML_SUFFIXES:
            listed = _structured_rows(read_yaml(path))
        elif path.suffix.lower() == ".json":
            listed = _structured_rows(read_json(path))
        else:
            listed = _table_rows(path) or _text_rows(path.read_text(encoding="utf-8-sig"))
        rows = tuple(map(_Row.model_validate, listed))
        if not rows:
            return None
        first = -1 if rows[0].name == "__ignore__" else 0  # as in LabelMe's labels.txt
        numbers = {place if r.id is None else r.id: r.name for place, r in enumerate(rows, start=first)}
        if all(row.id is None and not row.is_listed for row in rows):
            numbers = {}
        return Legend(path, rows, numbers, {parse_colour(row.colour): row.name for row in rows if row.colour})


def _table_rows(path: Path) -> list[Any]:
    """Of a table whose header names a column of classes, and one of numbers or of colours."""
    for name_column in _NAME_COLUMNS:
        try:
            table = read_rows(path, name_column).rows
        except InputError:  # it has no such column
            continue
        rows = []
        for cells in table:
            number, colour = (
                next((cells[c] for c in columns if c in cells), None)
                for columns in (_ID_COLUMNS, _COLOUR_COLUMNS)
            )
            channels = [
                int(cells[column]) for column in ("r", "g", "b", "red", "green", "blue") if column in cells
            ]
            if number is not None or colour or channels:
                rows.append({"name": cells[name_column], "id": number, "colour": channels or colour})
        return rows
    return []


def _text_rows(text: str) -> list[Any]:
    lines = [line.replace('"', "").strip(" ,;\t") for line in text.splitlines()]
    lines = [line for line in lines if line and not re.match(r"#(?![0-9a-fA-F]{6})|sep=", line)]
    if any(
        re.fullmatch(r"[\d.e-]+(\s+[\d.e-]+){3,}|.*\.(jpe?g|png)\b.*", line, re.IGNORECASE) for line in lines
    ):
        return []  # YOLO's labels, or a list of photos
    for pattern in _LINES:
        if all(matches := [pattern.fullmatch(line) for line in lines]):
            return [_text_row(match.groupdict()) for match in matches if match]
    return []


def _text_row(fields: dict[str, Any]) -> dict[str, Any]:
    channels = [int(fields[key]) for key in ("red", "green", "blue") if fields.get(key)]
    return {"name": fields["name"].strip(), "id": fields.get("id"), "colour": channels or fields.get("hex")}


def _structured_rows(document: object) -> list[Any]:
    if isinstance(document, dict):
        if {"images", "shapes", "objects"} & document.keys() and "names" not in document:
            return []  # labels, and not their legend
        document = next((document[key] for key in _LIST_KEYS if key in document), document)
    if isinstance(document, list):
        rows = [each if isinstance(each, dict) else {"name": each} for each in document]
        return rows if all({"name", "title", "label", "class"} & row.keys() for row in rows) else []
    if not isinstance(document, dict):
        return []
    keyed = [_keyed_row(str(key), value) for key, value in document.items()]
    return keyed if all(keyed) else []


def _keyed_row(key: str, value: object) -> dict[str, Any] | None:
    """One of `1: crack`, `crack: 1`, `crack: [255, 0, 0]` and `crack: {colour: ...}`."""
    own: dict[str, Any] = {"id" if key.lstrip("-").isdecimal() else "name": key, "is_listed": False}
    match value:
        case dict() if {"colour", "color", "id", "value", "name"} & value.keys():
            return own | value
        case str() | int() if "id" in own:
            return own | {"name": value}
        case int():
            return own | {"id": value}
        case [int(), int(), int()]:
            return own | {"colour": value}
        case str() if value.startswith("#"):
            return own | {"colour": value}
    return None
