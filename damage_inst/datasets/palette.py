"""Palettes: which paint, or which mask value, means which class."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict

from damage_inst.core.classes import BUILT_IN, ClassFields, Colour, DamageClass, WrittenColour, parse_colour
from damage_inst.core.errors import reading
from damage_inst.io.files import find_bundled, read_yaml

TOLERANCE = 48  # how far, in RGB, a colour may be from a listed shade
DEFAULT = "kim-cho"


@dataclass(frozen=True)
class Paint:
    cls: DamageClass
    colour: Colour
    shades: tuple[Colour, ...] = ()  # what people pick when they mean `colour`
    value: int | None = None  # the class's number in index masks


@dataclass(frozen=True)
class Palette:
    paints: tuple[Paint, ...]
    chosen: bool = True  # by the user or the set, and not by default

    @staticmethod
    def load(name: str | Path = DEFAULT) -> "Palette":
        """A built-in palette by name, or a YAML file like the ones in `datasets/palettes`."""
        path = find_bundled(name, "datasets/palettes")
        entries = read_yaml(path)
        with reading(path):
            if not isinstance(entries, dict) or not entries:
                raise ValueError("a palette needs lines such as `crack: [255, 0, 0]`.")
            paints = tuple(_read_paint(path, str(name), entry) for name, entry in entries.items())
            if len({paint.colour for paint in paints}) < len(paints):
                raise ValueError("two classes have the same colour. Give each its own.")
        return Palette(paints, chosen=name != DEFAULT)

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


class _PaintFields(ClassFields):
    model_config = ConfigDict(extra="forbid")

    shades: tuple[WrittenColour, ...] = ()
    value: int | None = None


def _read_paint(path: Path, name: str, entry: object) -> Paint:
    with reading(f"{path}: {name}"):
        written = entry if isinstance(entry, dict) else {"colour": entry}
        fields = _PaintFields.model_validate({"name": name, **written})
        if fields.colour is None:
            raise ValueError('has no colour. Write [255, 0, 0], or "#ff0000" with its quotes.')
        return Paint(fields.to_class(), parse_colour(fields.colour), fields.shades, fields.value)
