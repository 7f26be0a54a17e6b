"""`convert`: labels in any known format to a COCO dataset, and on to other formats."""

import filecmp
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from damage_inst.core.arguments import Names
from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.folders import PARTS
from damage_inst.datasets.formats.recognise import Photos
from damage_inst.datasets.load import LoadedLabels, load_labels
from damage_inst.datasets.palette import DEFAULT, Palette
from damage_inst.datasets.published import UNSPLIT
from damage_inst.datasets.sources import compile_pattern, named_copies, source_name
from damage_inst.datasets.split import parse_shares, refuse_overlap, split_entries
from damage_inst.datasets.writers import LOSSES, output_paths, refuse_in_use, write_parts
from damage_inst.io.files import claim_folder

POOLED = "none"  # as `split`: one dataset, even of a set that is published in parts


@dataclass
class Conversion:
    """What `convert` did."""

    format: str
    outputs: dict[Path, int] = field(default_factory=dict)  # each file or folder, and its photo count
    defects: Counter[str] = field(default_factory=Counter)  # by class; every labelled class is listed
    notes: Counter[str] = field(default_factory=Counter)  # what was matched or left out, and how often
    failures: list[str] = field(default_factory=list)  # files that are not in the output, and why


def convert(
    labels: Path | str | Dataset | None,
    *,
    out: Path | str,
    images: Photos | None = None,
    palette: Path | str = DEFAULT,
    classes: Names = (),
    labelled: Names = (),
    rename: Mapping[str, str] | None = None,
    drop: Names = (),
    widen_cracks: int = 0,
    line_width: int = 5,
    fill_boxes: bool = False,
    split: str | Sequence[float] | None = None,
    seed: int = 0,
    source_pattern: str | None = None,
    to: str = "coco",
) -> Conversion:
    """Pair `labels` with their photos and write them to `out`. If any label is damaged, nothing is written.

    The arguments that are not below are those of `load_labels`; docs/annotations.md has the whole.

    Args:
        labels: As in `load_labels`, or the results folder of `inspect`, whose reviewed photos are taken.
        out: A `.json` file, or a folder for other formats. Parts of a split add their names to it.
        widen_cracks: Pixels to add on each side of every crack.
        split: Shares such as `80,20`, or `none` to pool a set that is published in parts.
        seed: Chooses the split.
        source_pattern: A regular expression for the part of a name that tiles of one photo share.
        to: `coco`, `labelme`, `yolo` or `masks`.
    """
    out = Path(out)
    shares = parse_shares(split) if split and split != POOLED else {}
    pattern = compile_pattern(source_pattern)
    _check_call(labels, images, to, widen_cracks, line_width)
    source = Path(labels) if isinstance(labels, Path | str) else None
    if shares or not (source and source.is_dir()):  # else the parts are known only once the set is read
        refuse_in_use(out, list(shares) or [""], to, source)
    if source and source.is_dir():
        labels = _reviewed(source, labelled) or source
    with tempfile.TemporaryDirectory() as scratch:
        extracted = Path(scratch, "photos")
        loaded = load_labels(
            labels,
            images,
            palette=palette,
            classes=classes,
            labelled=labelled,
            rename=rename,
            drop=drop,
            line_width=line_width,
            fill_boxes=fill_boxes,
            extract_to=extracted,
        )
        for entry in loaded.dataset.entries:
            entry.source = source_name(entry.path, pattern) or entry.source
            if widen_cracks:
                _widen_cracks(entry, widen_cracks)
        parts = _divide(loaded, shares, seed) if split != POOLED else {"": loaded.dataset}
        refuse_in_use(out, list(parts), to, source)
        if "" not in parts and to == "coco":
            refuse_overlap(out, parts, [entry.path for entry in loaded.dataset.entries])
        _keep_extracted(loaded.dataset.entries, extracted, out.with_name(f"{out.stem}_photos"))
    write_parts(parts, out, to, Palette.load(palette))
    return _report(loaded, parts, out, to)


def _check_call(labels: object, images: object, to: str, widen: int, line_width: int) -> None:
    if labels is None and images is None:
        raise InputError("Give the labels, or --images alone for a set of damage-free photos.")
    if to not in {"coco", *LOSSES}:
        raise InputError(f"--to {to}: choose from coco, {', '.join(LOSSES)}.")
    if not 0 <= widen <= 100 or not 1 <= line_width <= 1000:
        raise InputError("--widen-cracks runs from 0 to 100 pixels, and --line-width from 1 to 1000.")


def _reviewed(folder: Path, classes: Names) -> Dataset | None:
    """The reviewed photos, if `folder` holds the results of `inspect`."""
    from damage_inst.survey.folder import holds_survey
    from damage_inst.survey.reviewed import reviewed_dataset

    return reviewed_dataset(folder, classes) if holds_survey(folder) else None


def _widen_cracks(entry: Entry, pixels: int) -> None:
    frame = Box(0, 0, entry.width, entry.height)
    defects = (d.widened(pixels).clipped(frame) if d.cls == CRACK else d for d in entry.drawn())
    entry.annotations = Entry.of(entry.path, entry.width, entry.height, filter(None, defects)).annotations


def _divide(loaded: LoadedLabels, shares: Mapping[str, float], seed: int) -> dict[str, Dataset]:
    """The parts by name, or the whole under no name. A published part that `shares` does not name stays."""
    entries = _without_repeats(loaded)
    part_of = {entry.path: loaded.parts.get(entry.path, "") for entry in entries}
    if shares:
        dealt = [entry for entry in entries if part_of[entry.path] in {"", UNSPLIT, "train", *shares}]
        part_of.update(zip((entry.path for entry in dealt), split_entries(dealt, shares, seed), strict=True))
    if loaded.parts:
        names = list(part_of.values())
        if leaks := sum(names[i] != names[j] for i, j in named_copies(list(part_of))):
            loaded.notes["photos are named as copies of one in another published part; see `check`"] = leaks
    used = set(part_of.values())
    return {
        part: replace(loaded.dataset, entries=[entry for entry in entries if part_of[entry.path] == part])
        for part in dict.fromkeys([*shares, *PARTS, UNSPLIT, ""])
        if part in used
    }


def _without_repeats(loaded: LoadedLabels) -> list[Entry]:
    """Some sets hold each photo twice: in its part's folder, and in one of them all."""
    in_parts = defaultdict(list)
    for photo, part in loaded.parts.items():
        if part != UNSPLIT:
            in_parts[photo.name].append(photo)
    entries = [
        entry
        for entry in loaded.dataset.entries
        if loaded.parts.get(entry.path) != UNSPLIT
        or not any(filecmp.cmp(entry.path, other, shallow=False) for other in in_parts[entry.path.name])
    ]
    if repeats := len(loaded.dataset.entries) - len(entries):
        loaded.notes["photos left out that repeat one in a part's folder"] = repeats
    return entries


def _keep_extracted(entries: Sequence[Entry], scratch: Path, folder: Path) -> None:
    """Move the photos that came out of their label files from `scratch` to `folder`."""
    if extracted := [entry for entry in entries if entry.path.is_relative_to(scratch)]:
        claim_folder(folder, "convert")
        shutil.copytree(scratch, folder, dirs_exist_ok=True)
        for entry in extracted:
            entry.path = folder / entry.path.relative_to(scratch)


def _report(loaded: LoadedLabels, parts: Mapping[str, Dataset], out: Path, to: str) -> Conversion:
    result = Conversion(loaded.format, notes=loaded.notes, failures=[f.message for f in loaded.failures])
    counts = {
        part: Counter(annotation.cls.name for entry in dataset.entries for annotation in entry.annotations)
        for part, dataset in parts.items()
    }
    for cls in loaded.dataset.classes:
        result.defects[cls.name] = sum(each[cls.name] for each in counts.values())
    for part, path in output_paths(out, list(parts), to).items():
        result.outputs[path] = result.outputs.get(path, 0) + len(parts[part].entries)
        if absent := [name for name, total in result.defects.items() if total and not counts[part][name]]:
            advice = "" if loaded.parts else "; another --seed may do better"
            result.notes[f"The {part} part has no {' or '.join(absent)}{advice}."] = 0
    if to != "coco":
        result.notes[LOSSES[to]] = 0
    if to == "yolo" and len(parts) == 1:
        result.notes["Ultralytics will validate on the training photos. Give --split to hold some out."] = 0
    return result
