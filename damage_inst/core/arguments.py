"""Arguments that take one value or several, from the command line and from Python alike."""

from collections.abc import Sequence
from pathlib import Path

Names = str | Sequence[str]
Paths = Path | str | Sequence[Path | str]


def name_list(names: Names) -> list[str]:
    """A list as it is, and text such as `a, b` split."""
    parts = names.split(",") if isinstance(names, str) else names
    return [part.strip() for part in parts if part.strip()]


def path_list(paths: Paths) -> list[Path | str]:
    return [paths] if isinstance(paths, Path | str) else list(paths)
