"""The papers' tables, as Markdown, CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from damage_inst.evaluation.summary import PURPOSES, RATIOS
from damage_inst.io.files import write_text
from damage_inst.io.spreadsheet import inert

UNDEFINED = "–"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", UNDEFINED: "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}"} | {c: f"\\{c}" for c in "&%$#_{}"}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def markdown(self) -> str:
        cells = [
            [re.sub(r"[\\|<>*`\[\]&]", r"\\\g<0>", cell) for cell in row] for row in (self.header, *self.rows)
        ]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        lines = [
            "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
            for row in cells
        ]
        return "\n\n".join(filter(None, [f"**{self.title}**", "\n".join(lines), self.note])) + "\n"

    def csv(self) -> str:
        text = io.StringIO()
        rows = (map(_csv_cell, row) for row in (self.header, *self.rows))
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue()

    def latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        header, *rows = (
            " & ".join(c.translate(escapes) for c in row) + r" \\" for row in (self.header, *self.rows)
        )
        return "\n".join(
            [
                r"\begin{table}",
                rf"\caption{{{f'{self.title}. {self.note}'.strip().translate(escapes)}}}",
                rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
                *(r"\hline", header, r"\hline", *rows, r"\hline"),
                r"\end{tabular}",
                "\\end{table}\n",
            ]
        )

    def save(self, folder: Path, name: str) -> None:
        for suffix, text in ((".md", self.markdown()), (".csv", self.csv()), (".tex", self.latex())):
            write_text(folder / f"{name}{suffix}", text)


def _csv_cell(cell: str) -> object:
    """A negative number stays a number, and other text that starts like a formula stays text."""
    if cell == UNDEFINED:
        return ""
    return cell if re.fullmatch(r"-\d+\.\d+", cell) else inert(cell)


def fraction(value: float | None, digits: int = 4) -> str:
    return UNDEFINED if value is None else f"{value:.{digits}f}"


def percent(value: float | None) -> str:
    return fraction(None if value is None else 100 * value, 2)


def kim_cho_table(metrics: Mapping[str, Any], per_photo: bool = True) -> Table:
    def row(name: str, figures: Mapping[str, Any]) -> list[str]:
        return [name, *(percent(figures[purpose][each]) for purpose in PURPOSES for each in RATIOS)]

    rows = []
    for group, average in metrics["groups"].items():
        rows += [
            row(photo["photo"], photo) for photo in metrics["photos"] if per_photo and photo["group"] == group
        ]
        rows.append(row(f"{group.capitalize()}: average", average))
    protocol = metrics["protocol"]
    counted = f"in pieces of {protocol['piece_size']} px" if protocol["piece_size"] else "whole"
    return Table(
        "Table 1 of Kim & Cho, in percent",
        ["Photo", *(f"{purpose.capitalize()} {each}" for purpose in PURPOSES for each in RATIOS)],
        [*rows, row("Overall average", metrics["overall"])],
        f"A mask counts when {protocol['coverage']:.0%} of it lies in the other side's. Slender defects are "
        f"counted {counted}. Averages are means over photos; a dash has nothing to count, and is left out.",
    )


def hadinata_table(models: Mapping[str, Mapping[str, Any]]) -> Table:
    """A column for the metrics of each model."""
    columns = [{"background": each["background"], **each["classes"]} for each in models.values()]
    overall = {"Accuracy": "accuracy", "Mean IoU": "mean_iou", "Mean F1": "mean_f1"}
    rows = [
        [title, *(fraction(m["overall"][key]) for m in models.values())] for title, key in overall.items()
    ]
    rows += [
        [f"{name.capitalize()} {title}", *(fraction(column[name][title.lower()]) for column in columns)]
        for title in ("IoU", "F1")
        for name in columns[0]
    ]
    note = "Pixels are pooled over the set, and the means include the background."
    return Table("Table 1 of Hadinata et al.", ["Metric", *models], rows, note)


def class_table(metrics: Mapping[str, Any]) -> Table:
    protocol = metrics["protocol"]
    header = ["Class", "IoU", "F1", "clIoU", "Pixel P", "Pixel R", "Matched P", "Matched R", "AP", "AP50"]
    rows = [
        [name, *(fraction(value, 3) for value in figures)]
        for name, c in metrics["classes"].items()
        for figures in [
            (
                c["iou"],
                c["f1"],
                c["cl_iou"],
                *c["segmentation"].values(),
                *c["one_to_one"].values(),
                c["ap"],
                c["ap50"],
            )
        ]
    ]
    note = (
        f"Pooled over the set. clIoU allows {protocol['tolerance']:g} px between centrelines; "
        f"matching is one to one at IoU {protocol['match_iou']}; AP is COCO's, for masks."
    )
    return Table("By class", header, rows, note)
