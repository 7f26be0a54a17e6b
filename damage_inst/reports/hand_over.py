"""The report as one file to hand over: a page that holds its pictures, or a ZIP file."""

import base64
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.io.files import replacing
from damage_inst.io.progress import track
from damage_inst.reports.data import Report
from damage_inst.reports.page import write_page
from damage_inst.reports.photo_files import PhotoFiles, script_json
from damage_inst.reports.text.facts import Facts

MOST_EMBEDDED = 300_000_000  # bytes of pictures; a browser must hold all of a page in its memory


def page_files(report: Report, results: Path) -> list[str]:
    """The files in the folder `results` that the page of `report` loads, as paths from there."""
    own = (PhotoFiles(results, photo.key) for photo in report.photos)
    paths = [path for files in own for path in (files.preview, files.shapes, files.sharp)]
    paths += [results / surface.mosaic for surface in report.layout.surfaces]
    return [path.relative_to(results).as_posix() for path in paths if path.is_file()]


def write_whole_page(path: Path, facts: Facts, results: Path) -> None:
    """Write the page that `facts` are of to `path`, with its files from the folder `results` inside it."""
    names = page_files(facts.report, results)
    if (size := sum((results / name).stat().st_size for name in names)) > MOST_EMBEDDED:
        raise InputError(
            f"{path}: its {size / 1e6:.0f} MB of pictures are too much for one page, which holds "
            f"{MOST_EMBEDDED / 1e6:.0f} MB. Give a name that ends in .zip."
        )
    write_page(
        path, facts, ((name, _as_json(results / name)) for name in track(names, "Packing", len(names)))
    )


def _as_json(path: Path) -> str:
    return (
        script_json(path)
        if path.suffix == ".js"
        else json.dumps(base64.b64encode(path.read_bytes()).decode())
    )


def write_archive(path: Path, results: Path, names: Sequence[str], pdf: Path) -> None:
    """Pack the files `names` of the folder `results`, and the file `pdf`, into the ZIP file `path`."""
    files = [(pdf, pdf.name), *((results / name, name) for name in names)]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
        for file, name in track(files, "Packing", len(files)):
            method = zipfile.ZIP_STORED if file.suffix in {".jpg", ".pdf"} else zipfile.ZIP_DEFLATED
            archive.write(file, name, method, compresslevel=1)
