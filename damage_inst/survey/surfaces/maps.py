"""The files in `maps/`: for each surface its mosaic, its crack map and its drawing."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from damage_inst import __version__
from damage_inst.io.photos import read_photo, write_image
from damage_inst.reports.data import RegisterEntry, Report
from damage_inst.reports.map_dxf import write_map_dxf
from damage_inst.reports.map_picture import draw_map
from damage_inst.reports.surface_data import ReportedSurface
from damage_inst.survey.previews import read_preview
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import digest_of
from damage_inst.survey.surfaces.mosaic import Frame, compose
from damage_inst.survey.surfaces.surface import Surface, surfaces_of

MapFile = tuple[str, str, Callable[[Path], None]]  # its path, a stamp that changes when it would, its writer


def map_files(survey: Survey, states: Sequence[PhotoState], report: Report) -> list[list[MapFile]]:
    """For each surface of `report`, which was made of the `states` of `survey`, its files in turn."""
    surfaces = [surface for surface in surfaces_of(survey, states) if not surface.is_lone]
    entries = {entry.defect: entry for entry in report.register}
    pairs = zip(surfaces, report.layout.surfaces, strict=True)
    return [_files(survey.folder, surface, reported, entries) for surface, reported in pairs]


def _files(
    folder: Path, surface: Surface, reported: ReportedSurface, entries: Mapping[str, RegisterEntry]
) -> list[MapFile]:
    def write_mosaic(path: Path) -> None:
        write_image(path, compose(surface, Frame.of(surface), partial(read_preview, folder)))

    def write_picture(path: Path) -> None:
        write_image(path, draw_map(read_photo(folder / reported.mosaic), reported))

    placed = digest_of(
        __version__, [(photo, place.matrix.tolist()) for photo, place in surface.places.items()]
    )
    defects = [
        (entries[each.defect], [part.sum() for part in (*each.lines, *each.rings)])
        for each in reported.defects
    ]
    drawn = digest_of(placed, defects, reported.mm_per_px, reported.legend, surface.ground)
    drawing = reported.picture.removesuffix(".jpg") + ".dxf"
    return [
        (reported.mosaic, placed, write_mosaic),
        (reported.picture, drawn, write_picture),
        (drawing, drawn, partial(write_map_dxf, surface=reported, entries=entries)),
    ]
