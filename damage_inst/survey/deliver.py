"""The `report` command's function."""

import difflib
import logging
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from damage_inst.core.errors import InputError, raise_all
from damage_inst.reports.condition_states import gives_condition_states
from damage_inst.reports.details import Details, read_details
from damage_inst.reports.hand_over import page_files, write_archive, write_whole_page
from damage_inst.reports.pdf.document import write_pdf
from damage_inst.reports.photo_files import PhotoFiles, picture_missing
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.units import UNITS
from damage_inst.survey.exports import FOR_CLIENTS, REPORT, write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.survey.store import Survey

log = logging.getLogger(__name__)

PDF = "report.pdf"


@dataclass
class WrittenReport:
    """What `report` wrote."""

    path: Path
    defects: int
    unreviewed: int  # of those defects
    pages: int | None = None  # of the PDF, if there is one
    failures: list[str] = field(default_factory=list)  # what could not be shown, a sentence each


def report(
    results: Path | str,
    *,
    out: Path | str | None = None,
    details: Path | str | None = None,
    units: str | None = None,
) -> WrittenReport:
    """Write a survey's report as one file, and bring its page and tables up to date. See docs/reporting.md.

    Args:
        results: The folder that `inspect` wrote.
        out: A `.pdf` file; a `.html` file, which holds its photos; or a `.zip` file with the PDF, the page
            and the tables. Without it, `report.pdf` in `results`.
        details: A YAML file with the cover's names, dates and logo, and the elements' total quantities.
            The survey remembers them.
        units: "si" or "us". The survey remembers them too, and starts with "si".
    """
    path = Path(out) if out else Path(results, PDF)
    _check_target(path, Path(results))
    changes: dict[str, object] = {}
    if units is not None:
        if units.lower() not in UNITS:
            raise InputError(f"--units {units}: choose si or us.")
        changes["units"] = units.lower()
    given = read_details(Path(details)) if details else None
    with open_survey(results) as survey:
        if given:
            changes["details"] = _with_known_elements(survey, given, str(details))
        survey.configure(**changes)
        return _write(path, Facts(write_exports(survey)), survey.folder)


def _check_target(path: Path, results: Path) -> None:
    if path.suffix.lower() not in {".pdf", ".html", ".zip"} or path.is_dir():
        raise InputError(f"--out {path}: give the name of a file that ends in .pdf, .html or .zip.")
    if path.resolve() == (results / REPORT).resolve():
        raise InputError(f"--out {path}: is the survey's own page, and is written anew. Choose another name.")


def _with_known_elements(survey: Survey, details: Details, source: str) -> Details:
    """`details`, with their elements under the survey's own names for them."""
    if not details.elements:
        return details
    rule = survey.settings.rule
    if not gives_condition_states(rule.load() if rule else None):
        raise InputError(
            f"{source}: `elements` are divided among CS1 to CS4, and the survey has no rule that gives "
            "those. First run `damage-inst inspect` with a rule such as --rule aashto-reinforced."
        )
    known = sorted({survey.state(photo.id).element for photo in survey.photos()})
    if known == [""] and len(details.elements) == 1:  # the photos are all in one folder, so it means them
        return details.model_copy(update={"elements": dict.fromkeys(known, *details.elements.values())})
    sizes = {}
    for name, size in details.elements.items():
        matches = [name] if name in known else [each for each in known if _plain(each) == _plain(name)]
        if len(matches) != 1 or matches[0] in sizes:
            close = ", ".join(f'"{each}"' for each in difflib.get_close_matches(name, known) or known[:10])
            raise InputError(
                f'{source}: "{name}" must name one element of the survey, such as {close}. '
                "A photo's element is its folder, unless the photo CSV or the review app names one."
            )
        sizes[matches[0]] = size
    return details.model_copy(update={"elements": sizes})


def _plain(name: str) -> str:
    """Less what a keyboard and a file system may differ in: macOS keeps a letter apart from its accent."""
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").strip()


def _write(path: Path, facts: Facts, folder: Path) -> WrittenReport:
    photos, register = facts.report.photos, facts.report.register
    if not photos:
        raise_all([*facts.report.failures, f"{folder}: has no photo to report on. Inspect the photos again."])
    if lost := facts.report.details.elements.keys() - {each.element for each in facts.conditions}:
        log.warning("No condition states for %s: its photos or the rule have gone.", ", ".join(sorted(lost)))
    result = WrittenReport(path, len(register), sum(entry.status == "unreviewed" for entry in register))
    lacking = [photo.name for photo in photos if not PhotoFiles(folder, photo.key).preview.is_file()]
    flaws: list[str] = []
    if path.suffix.lower() == ".html":
        write_whole_page(path, facts, folder)
    elif path.suffix.lower() == ".pdf":
        result.pages, flaws = write_pdf(path, facts, folder)
    else:
        with TemporaryDirectory(prefix="damage-inst-") as scratch:
            result.pages, flaws = write_pdf(Path(scratch, PDF), facts, folder)
            names = [name for name in FOR_CLIENTS if (folder / name).is_file()]
            write_archive(path, folder, names + page_files(facts.report, folder), Path(scratch, PDF))
    result.failures = list(dict.fromkeys([*map(picture_missing, lacking), *flaws]))
    return result
