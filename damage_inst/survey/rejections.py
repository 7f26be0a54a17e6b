"""The findings that someone has rejected as false. The output folder remembers them in a plain list."""

import logging
import os
import re
from pathlib import Path

from damage_inst.core.arguments import Paths, name_list, path_list
from damage_inst.core.errors import InputError, reading
from damage_inst.io.files import write_text

log = logging.getLogger(__name__)

_FILE = "rejected.txt"
_ID = re.compile(r"\bD[0-9A-F]{10}\b")


def _ids_in(path: Path) -> set[str]:
    with reading(path):
        return set(_ID.findall(path.read_text(encoding="utf-8-sig").upper()))


def _parts(text: str) -> list[str]:
    """`a,b` split, unless a file has that name. `Path.is_file` would raise on a long list."""
    return [text] if os.path.isfile(text) else name_list(text)  # noqa: PTH113


def _ids(items: Paths) -> set[str]:
    ids = set()
    for item in (part for each in path_list(items) for part in _parts(str(each))):
        if _ID.fullmatch(text := item.upper()):
            ids.add(text)
        elif Path(item).is_file() and (listed := _ids_in(Path(item))):
            ids |= listed
        else:
            raise InputError(f"{item}: is neither a defect's id, such as D3F9A2B1C07, nor a file of them.")
    return ids


def read_rejections(out: Path, reject: Paths, restore: Paths) -> frozenset[str]:
    earlier = _ids_in(out / _FILE) if (out / _FILE).is_file() else set()
    rejected, restored = earlier | _ids(reject), _ids(restore)
    if never := restored - rejected:
        log.warning("%s is not rejected, so there is nothing to restore.", ", ".join(sorted(never)))
    return frozenset(rejected - restored)


def save_rejections(out: Path, ids: frozenset[str]) -> None:
    """Add and remove lines, so that any remarks that someone wrote beside the ids stay."""
    path = out / _FILE
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.is_file() else []
    kept = [line for line in lines if set(_ID.findall(line.upper())) <= ids]
    kept += sorted(ids - set(_ID.findall("\n".join(kept).upper())))
    if kept != lines:
        write_text(path, "".join(f"{line}\n" for line in kept))
