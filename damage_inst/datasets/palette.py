"""Palettes: which paint, or which mask value, means which class."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import BUILT_IN, Colour, DamageClass, parse_colour
from damage_inst.core.errors import reading
from damage_inst.io.files import find_bundled, read_yaml

TOLERANCE = 48  # how far, in RGB, a colour may be from a listed shade
_KEYS = {"colour", "color", "shades", "value", "slender", "aliases"}


@dataclass(frozen=True)
class Paint:
    cls: DamageClass
    colour: Colour
    shades: tuple[Colour, ...] = ()  # what people pick when they mean `colour`
    value: int | None = None  # the class's number in index masks


@dataclass(frozen=True)
class Palette:
    paints: tuple[Paint, ...]

    @staticmethod
    def load(name: str | Path = "kim-cho") -> "Palette":
        """A built-in palette by name, or a YAML file like the ones in `datasets/palettes`."""
        path = find_bundled(name, "datasets/palettes")
        entries = read_yaml(path)
        with reading(path):
            if not isinstance(entries, dict) or not entries:
                raise ValueError("a palette needs lines such as `crack: [255, 0, 0]`.")
            paints = tuple(_read_paint(str(name), entry) for name, entry in entries.items())
            if len({paint.colour for paint in paints}) < len(paints):
                raise ValueError("two classes have the same colour. Give each its own.")
        return Palette(paints)

    @property
    def classes(self) -> list[DamageClass]:
        return [paint.cls for paint in self.paints]

    @property
    def known_classes(self) -> list[DamageClass]:
        return [*self.classes, *BUILT_IN]

    def match(self, colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """For (n, 3) colours, the number from 1 of the paint that each is a shade of, or 0."""
        red, green, blue = (colours[:, channel].astype(np.int32) for channel in range(3))
        numbers = self._table[(red >> 2) << 12 | (green >> 2) << 6 | blue >> 2]
        packed = red << 16 | green << 8 | blue
        for number, paint in enumerate(self.paints, start=1):
            numbers[packed == int.from_bytes(bytes(paint.colour))] = number
        return numbers

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """`match` for every colour at six bits a channel."""
        levels = np.arange(2, 256, 4)
        nearest, numbers = np.full(64**3, TOLERANCE**2), np.zeros(64**3, np.uint8)
        for number, paint in enumerate(self.paints, start=1):
            for shade in (paint.colour, *paint.shades):
                red, green, blue = ((levels - part) ** 2 for part in shade)
                distance = (red[:, None, None] + green[:, None] + blue).ravel()
                numbers[distance < nearest] = number
                nearest = np.minimum(nearest, distance)
        return numbers


def _read_paint(name: str, entry: object) -> Paint:
    fields: dict[str, Any] = entry if isinstance(entry, dict) else {"colour": entry}
    if unknown := set(fields) - _KEYS:
        raise ValueError(f"{name} has the unknown key {unknown.pop()!r}. Use {', '.join(sorted(_KEYS))}.")
    if (colour := fields.get("colour", fields.get("color"))) is None:
        raise ValueError(f'{name} has no colour. Write [255, 0, 0], or "#ff0000" with its quotes.')
    shades = tuple(map(parse_colour, fields.get("shades", ())))
    value = int(fields["value"]) if "value" in fields else None
    return Paint(DamageClass.from_json({"name": name, **fields}), parse_colour(colour), shades, value)
