"""Finding the photos under a folder, and naming the pictures there that can't be inspected."""

from dataclasses import dataclass, field
from pathlib import Path

from damage_inst.io.files import find_files
from damage_inst.io.photos import PHOTO_SUFFIXES

_RAW = (
    ".3fr .arw .cr2 .cr3 .crw .dng .erf .gpr .iiq .mrw .nef .nrw .orf .pef .raf .raw .rw2 .rwl .sr2 .srw .x3f"
)
_VIDEO = ".360 .3gp .avi .insv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv"
_OTHER_PICTURES = ".exr .gif .insp .j2k .jp2 .jxl .jxr .pgm .ppm .tga"
_CAUSES = {
    **dict.fromkeys(_RAW.split(), "is a RAW file, which is not inspected. Export it as JPEG or TIFF."),
    **dict.fromkeys(_VIDEO.split(), "is a video, which is not inspected. Save its frames as photos."),
    **dict.fromkeys(_OTHER_PICTURES.split(), "is in a format that is not inspected. Save it as JPEG or PNG."),
}
_LONGEST_LIVE_PHOTO = 20_000_000  # bytes; a longer video shows more than the photo that shares its name


@dataclass
class PhotoSearch:
    photos: list[Path] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)  # files and folders, each with the cause


def search_photos(root: Path) -> PhotoSearch:
    """Look at any depth under the folder `root`, or at the one file `root`.

    A RAW file, or a phone's short clip, goes unmentioned when a photo of the same name stands beside it.
    """
    search = PhotoSearch()

    def note_folder(error: OSError) -> None:
        search.passed_over[Path(error.filename)] = (
            f"can't be read ({error.strerror}), so its photos are missing."
        )

    files = find_files(root, PHOTO_SUFFIXES | _CAUSES.keys(), on_unreadable=note_folder)
    search.photos = [file for file in files if file.suffix.lower() not in _CAUSES]
    shots = {_shot(photo) for photo in search.photos}
    for file in files:
        cause = _CAUSES.get(file.suffix.lower())
        if cause and (_shot(file) not in shots or _is_long_video(file)):
            search.passed_over[file] = cause
    return search


def _shot(file: Path) -> tuple[Path, str]:
    return file.parent, file.stem.casefold()


def _is_long_video(file: Path) -> bool:
    return (
        file.suffix.lower() in _VIDEO.split() and file.is_file() and file.stat().st_size > _LONGEST_LIVE_PHOTO
    )
