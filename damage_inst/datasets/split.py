"""Dividing photos into train, validation and test so that no source photo is in two."""

import random
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.folders import PARTS
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.datasets.sources import source_groups


def parse_shares(split: str | Sequence[float]) -> dict[str, float]:
    """Read `80,20`, `0.7/0.15/0.15`, `0.2` (for validation) or `train=80,test=20`."""
    text = split if isinstance(split, str) else ",".join(map(str, split))
    parts = [part.strip().rstrip("%").rpartition("=") for part in re.split(r"[,/:]", text)]
    names = [name or default for (name, _, _), default in zip(parts, PARTS, strict=False)]
    try:
        shares = {name: float(part[2]) for name, part in zip(names, parts, strict=True)}
    except ValueError:
        shares = {}
    if len(shares) == 1 and 0 < (share := shares.popitem()[1]) < 1:
        return {"train": max(share, 1 - share), "val": min(share, 1 - share)}
    if len(shares) < 2 or not all(0 < share <= 100 and name.isidentifier() for name, share in shares.items()):
        raise InputError(f"--split {text}: give two or three shares, such as 80,20 or 70,15,15.")
    return shares


def part_path(out: Path, part: str) -> Path:
    return out.with_stem(f"{out.stem}_{part}")


def refuse_overlap(out: Path, parts: Collection[str], photos: Collection[Path]) -> None:
    """Stop if a part that this split doesn't replace, such as an earlier test set, holds any of `photos`."""
    real = {photo.resolve() for photo in photos}
    for other in (part_path(out, part) for part in PARTS if part not in parts):
        if other.is_file() and any(entry.path.resolve() in real for entry in load_dataset(other).entries):
            raise InputError(f"{other}: holds photos of this split too. Delete it, or choose another --out.")


def split_entries(
    entries: Sequence[Entry], shares: Mapping[str, float], seed: int, source_pattern: str | None = None
) -> list[str]:
    """The name, among those of `shares`, of the part that each entry goes to."""
    groups = source_groups(entries, source_pattern)
    if len(groups) < len(shares):
        raise InputError(f"{len(groups)} source photos can't fill {len(shares)} parts. Ask for fewer.")
    random.Random(seed).shuffle(groups)
    parts, sizes = [""] * len(entries), dict.fromkeys(shares, 0)
    for group in groups:
        part = min(shares, key=lambda name: (sizes[name] > 0, (sizes[name] + len(group) / 2) / shares[name]))
        sizes[part] += len(group)
        for index in group:
            parts[index] = part
    return parts


def deal_folds(
    dataset: Dataset, count: int, seed: int = 0, source_pattern: str | None = None
) -> list[Dataset]:
    """Divide `dataset` into `count` folds of about one size, with no source photo in two.

    `seed` chooses the deal, and `source_pattern` is as in `source_groups`.
    """
    if count < 2:
        raise InputError(f"Give 2 folds or more, not {count}.")
    shares = {str(number): 1.0 for number in range(count)}
    parts = split_entries(dataset.entries, shares, seed, source_pattern)
    return [
        Dataset(dataset.classes, [e for e, part in zip(dataset.entries, parts, strict=True) if part == fold])
        for fold in shares
    ]
