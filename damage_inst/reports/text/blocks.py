"""The kinds of block that a section is made of. They are JSON, and every string in them is plain text."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from damage_inst.core.classes import Colour, DamageClass
from damage_inst.reports.severity import Tone

Block = dict[str, Any]
Cell = str | dict[str, str]
Row = dict[str, Any]

_IN_A_SENTENCE = {"crack": "cracks", "rebar": "exposed rebar", "void": "voids"}


class Section(NamedTuple):
    key: str  # its address in the page
    title: str
    blocks: list[Block]


class Column(NamedTuple):
    title: str
    share: float  # of a printed table's width, beside the others'
    is_number: bool = False


def heading(text: str) -> Block:
    return {"kind": "heading", "text": text}


def paragraph(text: str) -> Block:
    return {"kind": "paragraph", "text": text}


def footnote(text: str) -> Block:
    return {"kind": "footnote", "text": text}


def notice(title: str, text: str) -> Block:
    """Something that no reader may miss."""
    return {"kind": "notice", "title": title, "text": text}


def cards(items: Iterable[tuple[Cell, str, str]]) -> Block:
    """Headline figures: the title, the figure and a line under it, for each of `items`."""
    return {"kind": "cards", "items": list(items)}


def definitions(items: Iterable[tuple[str, str]]) -> Block:
    return {"kind": "definitions", "items": list(items)}


def table(name: str, columns: Sequence[Column], rows: Sequence[Row]) -> Block:
    """A table of `rows`, called `name` where it must be referred to. An empty column is left out."""
    full = [row["cells"] for row in rows if row["kind"] in {"row", "total"}]
    used = [index for index in range(len(columns)) if any(cells[index] for cells in full)]
    if len(used) < len(columns):
        rows = [row | {"cells": [row["cells"][i] for i in used]} if "cells" in row else row for row in rows]
    return {"kind": "table", "name": name, "columns": [columns[i]._asdict() for i in used], "rows": rows}


def row(*cells: Cell, kind: Literal["row", "total"] = "row") -> Row:
    return {"kind": kind, "cells": cells}


def spanning(kind: Literal["group", "note"], text: str) -> Row:
    """A row across all columns: the name of the rows below it, or a note on the row above."""
    return {"kind": kind, "text": text}


def class_cell(cls: DamageClass) -> Cell:
    return {"text": class_name(cls), "colour": hex_colour(cls.colour)}


def hex_colour(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def class_name(cls: DamageClass) -> str:
    return cls.name.replace("_", " ")


def classes_in_words(classes: Iterable[DamageClass]) -> str:
    """Such as `cracks and spalling`."""
    return listed(_IN_A_SENTENCE.get(cls.name) or class_name(cls) for cls in classes)


def badge(text: str, tone: Tone) -> Cell:
    return {"text": text, "tone": tone}


def defect_cell(number: str) -> Cell:
    return {"text": number, "defect": number}


def listed(words: Iterable[str]) -> str:
    """Such as `a, b and c`."""
    *first, last = [*words] or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def photo_numbers(numbers: Iterable[int]) -> str:
    """Such as `Photos 1–4, 7`."""
    ordered = sorted(set(numbers))
    runs = [[n for _, n in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    ranges = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"Photo {ranges}" if len(ordered) == 1 else f"Photos {ranges}"
