"""Writing every other file of a results folder from the store."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from damage_inst import __version__
from damage_inst.core.errors import InputError
from damage_inst.io.drawing import overlay
from damage_inst.io.files import label_names, write_bytes
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import read_photo, write_image
from damage_inst.io.progress import track
from damage_inst.reports.data import Report, ReportedPhoto
from damage_inst.reports.dxf import write_dxf
from damage_inst.reports.page import PAGE_DATA, write_page, write_shapes
from damage_inst.reports.tables import write_coco, write_csv, write_geojson, write_register, write_workbook
from damage_inst.survey import labelme_folder
from damage_inst.survey.photo_job import make_preview
from damage_inst.survey.photos import Photo
from damage_inst.survey.report import make_report, measured_states
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import digest_of

log = logging.getLogger(__name__)

REPORT = "report.html"
_WHOLE_SURVEY: dict[str, Callable[[Path, Report], None]] = {
    "defects.json": write_coco,
    "defects.csv": write_csv,
    "register.csv": write_register,
    "defects.xlsx": write_workbook,
    "photos.geojson": write_geojson,
    REPORT: write_page,
}


class _PhotoExport(NamedTuple):
    name: str  # its path from the results folder
    stamp: str  # changes when the file would
    write: Callable[[Path], None]


def write_exports(survey: Survey, settled: Mapping[int, PhotoState] | None = None) -> Report:
    """Bring all files beside `survey.db` up to date, measuring first whatever needs it.

    Args:
        survey: Open for writing, since new defects get their numbers here.
        settled: Measured states that the caller has in hand and knows to be current, by their photo's id.

    Returns:
        What the files were made from.
    """
    states, failures = measured_states(survey, settled or {})
    report = make_report(survey, states, failures)
    names = label_names([Path(state.photo.name) for state in states], Path())
    stems = {state.photo.id: name for state, name in zip(states, names, strict=True)}
    with_dxf = survey.settings.dxf
    exports = [
        export
        for state, photo in zip(states, report.photos, strict=True)
        for export in _photo_exports(survey.folder, state, photo, stems[state.photo.id], with_dxf)
    ]
    _update(survey, exports)
    _clear_previews(survey, states)
    labelme_folder.write_folder(survey, states if survey.settings.labelme else [], stems)
    for name, write in _WHOLE_SURVEY.items():
        write(survey.folder / name, report)
    return report


def preview_path(folder: Path, photo: Photo) -> Path:
    """The small copy of `photo` in the results `folder`."""
    return folder / PAGE_DATA / f"{photo.key}.jpg"


def _photo_exports(
    folder: Path, state: PhotoState, photo: ReportedPhoto, stem: str, with_dxf: bool
) -> list[_PhotoExport]:
    shown = [(f.id, f.defect, f.cls.to_json(), f.outline.digest) for f in photo.findings]
    stamp = digest_of(__version__, photo.key, state.sources.stamp, shown)
    preview = preview_path(folder, state.photo)
    # A missing preview is made again with the overlay, which is drawn on it.
    overlay_stamp = stamp if preview.is_file() else ""
    exports = [
        _PhotoExport(f"overlays/{stem}.jpg", overlay_stamp, partial(_write_overlay, state, preview)),
        _PhotoExport(f"{PAGE_DATA}/{photo.key}.js", stamp, partial(write_shapes, photo=photo)),
    ]
    if with_dxf:
        exports.append(_PhotoExport(f"dxf/{stem}.dxf", stamp, partial(write_dxf, photo=photo)))
    return exports


def _write_overlay(state: PhotoState, preview: Path, path: Path) -> None:
    if not preview.is_file():
        try:
            write_bytes(preview, make_preview(state.photo.file.pixels()))
        except InputError as error:
            log.warning("%s So the report lacks its picture.", error)
            return
    defects = [finding.defect() for finding in state.reported]
    write_image(path, overlay(read_photo(preview), defects, full_width=state.photo.file.size[0]))


def _update(survey: Survey, exports: Sequence[_PhotoExport]) -> None:
    """Write those that are missing or have changed, and delete the ones that are no longer wanted."""
    folder, database = survey.folder, survey.database
    stamps: Mapping[str, str] = {row[0]: row[1] for row in database.run("SELECT * FROM exports")}
    due = [
        each for each in exports if stamps.get(each.name) != each.stamp or not (folder / each.name).is_file()
    ]
    with database.transaction():
        for name in stamps.keys() - {each.name for each in exports}:
            if Path(os.path.normpath(folder / name)).is_relative_to(folder):
                (folder / name).unlink(missing_ok=True)
            database.run("DELETE FROM exports WHERE path = ?", name)
        for each in due:  # with no stamp, so that after a kill they are written again, or cleared away
            database.run("INSERT OR REPLACE INTO exports VALUES (?, NULL)", each.name)
    for _ in track(threaded_map(lambda each: each.write(folder / each.name), due), "Drawing", len(due)):
        pass
    with database.transaction():
        for each in due:
            database.run("UPDATE exports SET stamp = ? WHERE path = ?", each.stamp or None, each.name)


def _clear_previews(survey: Survey, states: Sequence[PhotoState]) -> None:
    """The folder is handed over with the page, so it holds no picture that the page does not show."""
    shown = {state.photo.id for state in states}
    for photo in survey.records.photos():
        if photo.id not in shown:
            preview_path(survey.folder, photo).unlink(missing_ok=True)
