"""`--reject` and `--restore`: findings' ids, as people type and list them."""

import logging
import os
import re
from collections.abc import Set
from pathlib import Path

from damage_inst.core.arguments import Paths, name_list, path_list
from damage_inst.core.errors import InputError, reading
from damage_inst.survey.edits import Reject, Restore
from damage_inst.survey.neighbours import same_defect
from damage_inst.survey.store import Survey

log = logging.getLogger(__name__)

_ID = re.compile(r"\bD[0-9A-F]{10}\b")


def ids_in(path: Path) -> set[str]:
    """The ids anywhere in the text file `path`."""
    with reading(path):
        return set(_ID.findall(path.read_text(encoding="utf-8-sig").upper()))


def read_ids(items: Paths) -> set[str]:
    """The ids in `items`, each of which is an id, a file of them, or several of those between commas."""
    ids = set()
    for item in (part for each in path_list(items) for part in _parts(str(each))):
        if _ID.fullmatch(text := item.upper()):
            ids.add(text)
        elif Path(item).is_file() and (listed := ids_in(Path(item))):
            ids |= listed
        else:
            raise InputError(f"{item}: is neither a finding's id, such as D3F9A2B1C07, nor a file of them.")
    return ids


def _parts(text: str) -> list[str]:
    """`a,b` split, unless a file has that name. `Path.is_file` would raise on a long list."""
    return [text] if os.path.isfile(text) else name_list(text)  # noqa: PTH113


def reject_findings(survey: Survey, ids: Set[str]) -> set[str]:
    """Reject those of `ids` that are not rejected yet, in all their photos. Returns those that match none."""
    unknown = set()
    with survey.database.transaction():
        for each in sorted(ids):
            if (finding := survey.finding(each)) is None:
                unknown.add(each)
            elif not finding.rejected:
                survey.apply(*(Reject(finding=finding_id) for finding_id in _whole_defect(survey, each)))
    return unknown


def restore_findings(survey: Survey, ids: Set[str]) -> None:
    """Take back the rejection of each of `ids`, in all the photos that show it."""
    restored: set[str] = set()
    for each in sorted(ids):
        if (finding := survey.finding(each)) and finding.rejected:
            defect = _whole_defect(survey, each)
            survey.apply(*(Restore(finding=finding_id) for finding_id in defect))
            restored.update(defect)
        elif each not in restored:
            log.warning("%s is not rejected, so there is nothing to restore.", each)


def _whole_defect(survey: Survey, finding_id: str) -> list[str]:
    return [finding_id, *(other for _, other in same_defect(survey, finding_id))]
