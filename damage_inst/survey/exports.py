"""Writing every other file of a results folder from the store."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from damage_inst import __version__
from damage_inst.core.errors import InputError
from damage_inst.io.files import label_names, write_bytes
from damage_inst.io.parallel import threaded_map
from damage_inst.io.progress import track
from damage_inst.reports.data import Report, ReportedPhoto
from damage_inst.reports.dxf import write_dxf
from damage_inst.reports.geojson import write_defects_geojson
from damage_inst.reports.overlays import write_overlay
from damage_inst.reports.page import write_page
from damage_inst.reports.photo_files import PAGE_DATA, PhotoFiles, cut_tiles, needs_tiles, tiles_at
from damage_inst.reports.tables import (
    write_coco,
    write_condition_states,
    write_csv,
    write_geojson,
    write_quantities,
    write_register,
)
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.workbook import write_workbook
from damage_inst.survey import labelme_folder
from damage_inst.survey.photo_job import make_preview
from damage_inst.survey.photos import Photo
from damage_inst.survey.report import make_report, measured_states
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import content_digest, digest_of
from damage_inst.survey.surfaces.maps import map_files

log = logging.getLogger(__name__)

REPORT = "report.html"
_WHOLE_SURVEY: dict[str, Callable[[Path, Report], None]] = {
    "defects.csv": write_csv,
    "register.csv": write_register,
    "photos.geojson": write_geojson,
    "defects.geojson": write_defects_geojson,
}
# These take seconds in a large survey, so they are written only when they would change.
_COSTLY: dict[str, Callable[..., None]] = {
    "defects.json": lambda path, facts: write_coco(path, facts.report),
    "quantities.csv": write_quantities,
    "condition_states.csv": write_condition_states,
    "defects.xlsx": write_workbook,
    REPORT: write_page,
}
# These hold no path and no position.
FOR_CLIENTS = (REPORT, "register.csv", "quantities.csv", "condition_states.csv", "defects.csv")


class _Export(NamedTuple):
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
        _photo_exports(survey.folder, state, photo, stems[state.photo.id], with_dxf)
        for state, photo in zip(states, report.photos, strict=True)
    ]
    exports += [[_Export(*each) for each in files] for files in map_files(survey, states, report)]
    facts = Facts(report)
    # `Layout.shape_mm` follows from the rest, and the page bears the date.
    stamp = content_digest(__version__, facts.issued, survey.folder, report)
    exports.append([_Export(name, stamp, partial(write, facts=facts)) for name, write in _COSTLY.items()])
    _update(survey, exports)
    _clear_previews(survey, states)
    labelme_folder.write_folder(survey, states if survey.settings.labelme else [], stems)
    for name, write in _WHOLE_SURVEY.items():
        write(survey.folder / name, report)
    return report


def preview_path(folder: Path, photo: Photo) -> Path:
    """The small copy of `photo` in the results `folder`."""
    return PhotoFiles(folder, photo.key).preview


def _photo_exports(
    folder: Path, state: PhotoState, photo: ReportedPhoto, stem: str, with_dxf: bool
) -> list[_Export]:
    """In the order in which they are written: the outlines come first, as the others are drawn from them."""
    shown = [(f.id, f.defect, f.cls.to_json(), f.outline.digest) for f in photo.findings]
    stamp = digest_of(
        __version__, photo.key, state.sources.stamp, shown, [each.digest for each in photo.masked]
    )
    files = PhotoFiles(folder, photo.key)
    # A missing preview is made again with the overlay, which is drawn on it.
    overlay_stamp = stamp if files.preview.is_file() else ""
    exports = [
        _Export(f"{PAGE_DATA}/{files.shapes.name}", stamp, lambda _: files.write_shapes(photo)),
        _Export(f"overlays/{stem}.jpg", overlay_stamp, partial(_write_overlay, state, photo, files)),
    ]
    if photo.findings and needs_tiles(photo.size):
        tiles_stamp = f"{stamp} {photo.path.is_file()}"  # what the original had to leave out, its return adds
        exports.append(
            _Export(f"{PAGE_DATA}/{files.sharp.name}", tiles_stamp, lambda _: _update_tiles(state, files))
        )
    if with_dxf:
        exports.append(_Export(f"dxf/{stem}.dxf", stamp, partial(write_dxf, photo=photo)))
    return exports


def _write_overlay(state: PhotoState, photo: ReportedPhoto, files: PhotoFiles, path: Path) -> None:
    if not files.preview.is_file():
        try:
            write_bytes(files.preview, make_preview(state.photo.file.pixels()))
        except InputError as error:
            log.warning("%s So the report lacks its picture.", error)
            return
    write_overlay(path, photo, files)


def _update_tiles(state: PhotoState, files: PhotoFiles) -> None:
    """Keep the tiles that the findings need, and decode the photo only if some are lacking."""
    drawn, _ = files.read_shapes()
    wanted, present = (
        tiles_at((each.rings for each in drawn.values()), state.photo.file.size),
        files.read_tiles(),
    )
    if wanted == present.keys():
        return
    tiles = {name: present[name] for name in wanted & present.keys()}
    if lacking := wanted - present.keys():
        try:
            tiles |= cut_tiles(state.photo.file.pixels(), lacking)
        except InputError as error:
            log.warning("%s So the report shows some of its defects less sharply.", error)
    files.write_tiles(tiles)


def _update(survey: Survey, groups: Sequence[Sequence[_Export]]) -> None:
    """Write those that are missing or have changed, and delete the ones that are no longer wanted.

    Those of one of the `groups` are written in their order.
    """
    folder, database = survey.folder, survey.database
    stamps: Mapping[str, str] = {row[0]: row[1] for row in database.run("SELECT * FROM exports")}
    batches = [
        [
            each
            for each in exports
            if stamps.get(each.name) != each.stamp or not (folder / each.name).is_file()
        ]
        for exports in groups
    ]
    batches = [batch for batch in batches if batch]
    due = [each for batch in batches for each in batch]
    with database.transaction():
        for name in stamps.keys() - {each.name for exports in groups for each in exports}:
            if Path(os.path.normpath(folder / name)).is_relative_to(folder):
                (folder / name).unlink(missing_ok=True)
            database.run("DELETE FROM exports WHERE path = ?", name)
        for each in due:  # with no stamp, so that after a kill they are written again, or cleared away
            database.run("INSERT OR REPLACE INTO exports VALUES (?, NULL)", each.name)
    written = threaded_map(lambda batch: [each.write(folder / each.name) for each in batch], batches)
    for _ in track(written, "Drawing", len(batches)):
        pass
    with database.transaction():
        for each in due:
            database.run("UPDATE exports SET stamp = ? WHERE path = ?", each.stamp or None, each.name)


def _clear_previews(survey: Survey, states: Sequence[PhotoState]) -> None:
    """The folder is handed over with the page, so it holds no picture that the page does not show."""
    shown = {state.photo.id: state for state in states}
    for photo in survey.records.photos():
        files = PhotoFiles(survey.folder, photo.key)
        if photo.id not in shown:
            files.preview.unlink(missing_ok=True)
        if needs_tiles(photo.file.size) and not (photo.id in shown and shown[photo.id].reported):
            files.sharp.unlink(missing_ok=True)
