"""The PDF as a whole.

Typst holds all of a document's layout in memory, about 150 kB for a row of the register. So the
appendices are set in parts of limited size, and the main document takes in their finished pages.
"""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from damage_inst import __version__
from damage_inst.io.files import replacing
from damage_inst.io.parallel import threaded_map
from damage_inst.io.progress import track
from damage_inst.reports.pdf.plates import Plate, Plates
from damage_inst.reports.pdf.typesetter import Typesetter
from damage_inst.reports.photo_files import picture_missing
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Section, class_cell
from damage_inst.reports.text.defects import register_table
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.text.scope import photo_table, review_in_words
from damage_inst.reports.text.sections import sections
from damage_inst.reports.units import counted

_ROWS_A_PART, _PLATES_A_PART = 500, 72
_MOST_ROWS_IN_BODY = 200  # a longer table becomes an appendix
_PAPERS = {"si": "a4", "us": "us-letter"}
_STAR = "An asterisk marks a defect that no person has reviewed."


class WrittenPdf(NamedTuple):
    pages: int
    flaws: list[str]  # a sentence for each thing that could not be printed


@dataclass(frozen=True)
class _Appendix:
    title: str
    opening: list[Block]
    parts: Sequence[Callable[[], Block]]  # each makes its block, with its pictures, when its turn comes


def write_pdf(path: Path, facts: Facts, results: Path) -> WrittenPdf:
    """Write the report that `facts` are of to `path`, with the pictures in the folder `results`."""
    report = facts.report
    with TemporaryDirectory(prefix="damage-inst-") as name:
        scratch = Path(name)
        typesetter, plates = Typesetter(scratch), Plates(facts, results, scratch)
        appendices = list(_appendices(facts, plates))
        body = [_shortened(section, appendices) for section in sections(facts)]
        paper = _PAPERS[report.units]
        finished = _set_appendices(typesetter, appendices, paper)
        if report.details.logo:
            (scratch / "logo.png").write_bytes(base64.b64decode(report.details.logo))
        data = {
            **_front(facts),
            "paper": paper,
            "sections": [section._asdict() for section in body],
            "appendices": finished,
        }
        with replacing(path) as partial:
            pages = typesetter.write("report.typ", data, partial)
    flaws = [picture_missing(name) for name in plates.missing]
    for text in dict.fromkeys(typesetter.unprintable.values()):
        codes = [f"U+{ord(each):04X}" for each in dict.fromkeys(text) if each in typesetter.unprintable]
        flaws.append(
            f"{text[:80]!r}: no font here has {', '.join(codes)}, so the PDF gives the code instead. "
            "Install a font for that script, such as Noto Sans, or change the text."
        )
    return WrittenPdf(pages, flaws)


def _front(facts: Facts) -> dict[str, Any]:
    report, details = facts.report, facts.report.details
    unreviewed = sum(entry.status == "unreviewed" for entry in report.register)
    caution = (
        f"Not reviewed by a person: {unreviewed:,} of {counted(len(report.register), 'defect')}. "
        "What only a model has seen is marked “unreviewed” throughout."
    )
    return {
        "title": report.title,
        "structure": details.structure,
        "author": details.firm or details.inspector,
        "has_logo": bool(details.logo),
        "cover": facts.cover(),
        "caution": caution if unreviewed else "",
        "footer": " · ".join(filter(None, [details.reference, facts.issued])),
        "review": review_in_words(facts),
        "signers": [("Inspected by", details.inspector), ("Checked by", details.checker)],
        "made_with": f"Made with damage-inst {__version__}",
    }


def _appendices(facts: Facts, plates: Plates) -> Iterator[_Appendix]:
    report = facts.report
    star = f" {_STAR}" if any(entry.status == "unreviewed" for entry in report.register) else ""
    if report.register:
        yield _table_appendix(
            register_table(facts), "The last column gives the numbers of the pictures that show each defect."
        )
        about = (
            "From the worst: the most serious defects, and those that have a note or have grown. A slender "
            "defect is shown whole, and then at its widest point, which the yellow ring marks."
        )
        chosen = [entry for entry in facts.worst_first if entry.defect in facts.close_ups]
        yield _Appendix(
            "Details of defects", [blocks.paragraph(about)], _plates("close-ups", plates.close_up, chosen)
        )
    if surfaces := report.layout.surfaces:
        about = f"Each map joins the photos of one surface, and shows each of its defects once.{star}"
        yield _Appendix("Crack maps", [blocks.paragraph(about)], _plates("maps", plates.crack_map, surfaces))
    if plates.photos:
        about = f"Photos without findings are left out here, and are in the list of photos.{star}"
        found = {entry.cls for entry in report.register}
        legend = {"kind": "legend", "items": [class_cell(cls) for cls in report.classes if cls in found]}
        opening = [blocks.paragraph(about), legend]
        yield _Appendix("Photos with findings", opening, _plates("photos", plates.photo, plates.photos))
    yield _table_appendix(photo_table(facts))


def _plates(kind: str, make: Callable[[Any], Plate], items: Sequence[Any]) -> list[Callable[[], Block]]:
    def part(some: Sequence[Any]) -> Callable[[], Block]:
        return lambda: {"kind": kind, "plates": list(threaded_map(make, some))}

    return [part(items[start : start + _PLATES_A_PART]) for start in range(0, len(items), _PLATES_A_PART)]


def _table_appendix(table: Block, about: str = "") -> _Appendix:
    parts: list[list[blocks.Row]] = [[]]
    group = None
    for row in table["rows"]:
        if len(parts[-1]) >= _ROWS_A_PART and row["kind"] != "note" and parts[-1][-1]["kind"] != "group":
            parts.append([group] if group and row["kind"] != "group" else [])
        group = row if row["kind"] == "group" else group
        parts[-1].append(row)
    opening = [blocks.paragraph(about)] if about else []
    return _Appendix(table["name"], opening, [(table | {"rows": rows}).copy for rows in parts])


def _shortened(section: Section, appendices: list[_Appendix]) -> Section:
    """`section`, with its long tables moved to the end of `appendices`."""
    kept = []
    for block in section.blocks:
        if block["kind"] == "table" and len(block["rows"]) > _MOST_ROWS_IN_BODY:
            letter = ascii_uppercase[len(appendices)]
            appendices.append(_table_appendix(block))
            block = blocks.paragraph(f"The table “{block['name']}” is long, and stands in Appendix {letter}.")
        kept.append(block)
    return section._replace(blocks=kept)


def _set_appendices(
    typesetter: Typesetter, appendices: Sequence[_Appendix], paper: str
) -> list[dict[str, Any]]:
    """For each appendix, its letter, its title, and the files and page counts of its parts."""
    finished: list[dict[str, Any]] = [
        {"letter": letter, "title": appendix.title, "parts": []}
        for letter, appendix in zip(ascii_uppercase, appendices, strict=False)
    ]
    work = [
        (each, done, make) for each, done in zip(appendices, finished, strict=True) for make in each.parts
    ]
    for number, (appendix, done, make) in enumerate(track(work, "Typesetting", len(work))):
        is_first = not done["parts"]
        data = {
            "paper": paper,
            "letter": done["letter"],
            "title": appendix.title if is_first else None,
            "blocks": [*(appendix.opening if is_first else ()), make()],
        }
        file = typesetter.folder / f"part{number}.pdf"
        done["parts"].append((file.name, typesetter.write("appendix.typ", data, file)))
        for picture in typesetter.folder.glob("*.jpg"):
            picture.unlink()
    return finished
