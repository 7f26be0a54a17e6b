"""Finding users' files, and writing ours without harming theirs."""

import hashlib
import json
import os
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from damage_inst.core.errors import InputError, reading

MARKER = ".damage-inst"  # in each output folder; holds the name of the command that owns it
_PARTIAL = ".partial-"
_LITTER = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "thumbs.db", "desktop.ini"}


def is_litter(name: str) -> bool:
    """Whether a system, and not a person, made the file or folder called `name`."""
    return name.startswith(".") or name.casefold() in _LITTER


def _refuse_unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: can't be read ({error.strerror}).") from error


def find_files(
    root: Path, suffixes: Collection[str], on_unreadable: Callable[[OSError], None] | None = None
) -> list[Path]:
    """The files at any depth under `root`, in order, less litter and our own output.

    Args:
        root: A folder, or one file, which is returned whatever its suffix.
        suffixes: Those to look for, in lower case and with their dot.
        on_unreadable: Is told of each folder that can't be listed. Without it, that is an `InputError`.
    """
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder.")
    found: list[Path] = []
    visited = set()
    for folder, folders, names in os.walk(
        root, onerror=on_unreadable or _refuse_unreadable, followlinks=True
    ):
        real = Path(folder).resolve()
        if real in visited or (MARKER in names and Path(folder) != root):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_litter(name))
        paths = (Path(folder, name) for name in names if not is_litter(name))
        found += (path for path in paths if path.suffix.lower() in suffixes)
    return sorted(found)


def relative_name(path: Path, folder: Path) -> str:
    """How a file in `folder` refers to `path`."""
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    if path.drive != folder.drive:
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def common_folder(folders: Sequence[Path]) -> Path:
    """The deepest folder that holds all of `folders`, which are absolute."""
    if len(drives := {folder.drive.upper() for folder in folders}) > 1:
        raise InputError(
            f"The photos are on several drives ({', '.join(sorted(drives))}). Take one at a time."
        )
    return Path(os.path.commonpath(folders))


def label_names(photos: Sequence[Path], root: Path | None = None) -> list[str]:
    """A name without extension for the label file of each of `photos`. No two are the same.

    The names keep their folders below `root`, or else below the folder that holds all the photos.
    """
    real = [Path(os.path.normpath(photo.absolute())) for photo in photos]
    top = root.absolute() if root else common_folder([photo.parent for photo in real])
    names = [photo.relative_to(top).as_posix() for photo in real]
    stems = [name.removesuffix(photo.suffix) for name, photo in zip(names, real, strict=True)]
    uses = Counter(stem.casefold() for stem in stems)
    return [name if uses[stem.casefold()] > 1 else stem for name, stem in zip(names, stems, strict=True)]


def bundled(folder: str) -> Path:
    """The data `folder` of the repository, wherever it is: the wheel keeps them inside the package."""
    package = Path(__file__).parents[1]
    inside = package / Path(folder).name
    return inside if inside.is_dir() else package.parent / folder


def find_bundled(name: str | Path, folder: str) -> Path:
    """The user's file called `name`, or else the built-in YAML file of that name in `folder`."""
    for path in (Path(name), bundled(folder) / f"{str(name).removesuffix('.yaml')}.yaml"):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in bundled(folder).glob("*.yaml")))
    raise InputError(f"{name}: no such file. The built-in ones are {known}.")


def file_digest(path: Path) -> str:
    """The SHA-256 of the file `path`, in hexadecimal."""
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    """What the JSON file `path` holds. Its structure is for the caller to validate."""
    with reading(path):
        return json.loads(path.read_bytes())


def read_yaml(path: Path) -> Any:
    """What the YAML file `path` holds, as plain types only."""
    with reading(path):
        try:
            return yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise ValueError(f"is not plain YAML: {error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that `path` is never half written.

    The bytes are on the disk before they get the name, so this holds after a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{_PARTIAL}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:  # Windows syncs only a file that is open for writing
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    """Put `data` in the file `path`, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Put `text` in the file `path` as UTF-8, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def claim_folder(folder: Path, command: str) -> None:
    """Make `folder` the output of `command`, unless it holds anything else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Give a folder for the output.")
    marker = folder / MARKER
    if marker.is_file():
        if (owner := marker.read_text(encoding="utf-8").strip()) != command:
            raise InputError(f"{folder}: holds the output of `{owner}`. Choose a new or empty folder.")
        for leftover in folder.rglob(f"{_PARTIAL}*"):
            leftover.unlink(missing_ok=True)
    elif folder.is_dir() and not all(is_litter(path.name) for path in folder.iterdir()):
        raise InputError(f"{folder}: holds other files. Choose a new or empty folder for the output.")
    else:
        write_text(marker, f"{command}\n")
