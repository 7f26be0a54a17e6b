"""Damage classes. They are data, and they match by name, never by id."""

import colorsys
import difflib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class DamageClass:
    """A kind of damage. Two classes with one name are the same class."""

    name: str
    colour: Colour = field(compare=False)
    slender: bool = field(default=False, compare=False)  # has a centreline, a length and a width
    aliases: tuple[str, ...] = field(default=(), compare=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "color": "#{:02x}{:02x}{:02x}".format(*self.colour),
            "slender": self.slender,
            "aliases": list(self.aliases),
        }

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "DamageClass":
        """Read a COCO category, a palette entry or a model's class. Only `name` is required."""
        known = class_named(str(fields["name"]))
        colour = fields.get("colour", fields.get("color"))
        return DamageClass(
            known.name,
            known.colour if known in BUILT_IN or not colour else parse_colour(colour),
            bool(fields.get("slender", known.slender)),
            tuple(dict.fromkeys([*known.aliases, *map(str, fields.get("aliases", ()))])),
        )


CRACK = DamageClass("crack", (255, 0, 0), True, ("cracking", "fissure"))
EFFLORESCENCE = DamageClass("efflorescence", (0, 255, 0), False, ("efflo",))
SPALLING = DamageClass("spalling", (128, 0, 128), False, ("spall", "spallation"))
REBAR = DamageClass(
    "rebar", (0, 255, 255), True, ("exposed_rebar", "rebar_exposure", "exposed_bar", "exposed_reinforcement")
)
VOID = DamageClass("void", (255, 200, 0), False, ("bughole",))
BUILT_IN = (CRACK, EFFLORESCENCE, SPALLING, REBAR, VOID)
# These two are no damage, and are in no dataset's classes. They go by LabelMe's names for them.
BACKGROUND = DamageClass("_background_", (0, 0, 0))
IGNORED = DamageClass("__ignore__", (224, 224, 192))  # the labels say nothing about these pixels


def name_key(name: str) -> str:
    """What is left of a name without its case, spacing and plural: `Exposed Rebars` is `exposedrebar`."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold()).removesuffix("s")


def find_class(name: str, among: Iterable[DamageClass]) -> DamageClass | None:
    key = name_key(name)
    return next((cls for cls in among if key in map(name_key, (cls.name, *cls.aliases))), None)


def class_named(name: str, known: Iterable[DamageClass] = ()) -> DamageClass:
    """The known or built-in class with this name or alias, or else a new class."""
    if found := find_class(name, (*known, *BUILT_IN)):
        return found
    name = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())
    if not name:
        raise ValueError("a class has no name. Give every label one.")
    hue = zlib.crc32(name.encode()) / 2**32
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.8, 1))
    return DamageClass(name, (red, green, blue))


def refuse_misspelt(names: Iterable[str], present: Iterable[DamageClass]) -> None:
    """A name may be of an absent class, unless it looks like a slip for one that is left unnamed."""
    known = {*present, *BUILT_IN}
    named = {name: find_class(name, known) for name in names}
    unnamed = {name_key(cls.name): cls.name for cls in known - set(named.values())}
    for name, cls in named.items():
        if cls is None and (close := difflib.get_close_matches(name_key(name), unnamed, 1, 0.75)):
            raise ValueError(f"there is no class {name}. Did you mean {unnamed[close[0]]}?")


def in_order(classes: Iterable[DamageClass]) -> list[DamageClass]:
    """Each class once: the built-in ones first, then the others by name."""
    return sorted(set(classes), key=lambda c: (BUILT_IN.index(c) if c in BUILT_IN else len(BUILT_IN), c.name))


def parse_colour(value: Any) -> Colour:
    """Read `#rrggbb`, a CSS name or `[red, green, blue]`."""
    from PIL import ImageColor

    parts = ImageColor.getrgb(value)[:3] if isinstance(value, str) else tuple(value)
    if len(parts) != 3 or not all(isinstance(part, int) and 0 <= part <= 255 for part in parts):
        raise ValueError(f"{value!r} is not a colour. Write it as [red, green, blue], each from 0 to 255.")
    return parts[0], parts[1], parts[2]
