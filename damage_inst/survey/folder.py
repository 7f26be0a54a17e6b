"""The results folder: where each photo's files lie, and what becomes of an earlier run's."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.errors import InputError
from damage_inst.io.files import claim_folder, file_digest
from damage_inst.reports.page import PAGE_DATA
from damage_inst.reports.record import Record


class PhotoFiles(NamedTuple):
    out: Path
    source: str  # the photo's path from `out`
    stem: str  # its name without the extension, where no other photo has that

    @property
    def key(self) -> str:
        return hashlib.sha256(self.source.encode(errors="surrogateescape")).hexdigest()[:16]

    def _page_data(self, suffix: str) -> Path:
        return self.out / PAGE_DATA / f"{self.key}{suffix}"

    @property
    def record(self) -> Path:
        return self._page_data(".json")

    @property
    def preview(self) -> Path:
        return self._page_data(".jpg")

    @property
    def shapes(self) -> Path:
        return self._page_data(".js")

    @property
    def overlay(self) -> Path:
        return self.out / "overlays" / f"{self.stem}.jpg"

    @property
    def dxf(self) -> Path:
        return self.out / "dxf" / f"{self.stem}.dxf"

    @property
    def labelme(self) -> Path:
        return self.out / "labelme" / f"{self.stem}.json"


def is_edited(path: Path, written_digest: str | None) -> bool:
    return path.exists() and file_digest(path) != written_digest


def claim_results(
    out: Path, current: Iterable[PhotoFiles], given: Collection[Path], by_default: bool
) -> None:
    """Take `out` for these photos, and clear away the files of photos that are gone or have a new name.

    A call that merely leaves photos out is refused, as it would replace the whole report with a part.
    So is one that would replace people's labels with the model's findings `by_default`, without naming it.
    """
    now = {files.source: files for files in current}
    earlier: dict[PhotoFiles, str | None] = {}  # with the digest of each LabelMe file
    from_labels = False
    for record in filter(None, map(Record.load, (out / PAGE_DATA).glob("[!.]*.json"))):
        earlier[PhotoFiles(out, record.source, record.stem)] = record.labelme_digest
        from_labels |= record.from_labels
    dropped = [(out / files.source).resolve() for files in earlier if files.source not in now]
    if (out / "report.html").exists():
        if dropped and len(dropped) == len(earlier):
            raise InputError(f"{out}: holds an inspection of other photos. Choose a new or empty folder.")
        kept = {photo.resolve() for photo in given}
        if left_out := [path for path in dropped if path.is_file() and path not in kept]:
            raise InputError(
                f"{out}: also covers {len(left_out)} other photos, such as {min(left_out)}. "
                "Give those too, or choose another folder."
            )
    if from_labels and by_default:
        raise InputError(
            f"{out}: was made from labels. Give --annotations again to keep them in the report, "
            "or --model shipped to go back to the model's findings."
        )
    claim_folder(out, "inspect")
    for files, digest in earlier.items():
        if now.get(files.source) == files:
            continue
        stale = [files.overlay, files.dxf] + [files.labelme] * (not is_edited(files.labelme, digest))
        stale += [files.preview, files.shapes, files.record] if files.source not in now else []
        for path in stale:
            if path.resolve().is_relative_to(out):
                path.unlink(missing_ok=True)
