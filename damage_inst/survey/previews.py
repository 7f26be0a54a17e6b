"""The small copy that a results folder keeps of each photo."""

import io
from pathlib import Path

from damage_inst.io.photos import Pixels, read_photo
from damage_inst.reports.photo_files import PhotoFiles
from damage_inst.survey.photo_job import make_preview
from damage_inst.survey.photos import Photo


def read_preview(folder: Path, photo: Photo) -> Pixels:
    """That of `photo` in the results `folder`. One that was deleted comes out the same from the original."""
    path = PhotoFiles(folder, photo.key).preview
    return read_photo(path if path.is_file() else io.BytesIO(make_preview(photo.file.pixels())))
