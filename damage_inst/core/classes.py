"""Damage classes. They are data, and they match by name, never by id."""

import colorsys
import difflib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

Colour = tuple[int, int, int]


def parse_colour(value: object) -> Colour:
    """Read `#rrggbb`, a CSS name or `[red, green, blue]`."""
    from PIL import ImageColor

    match ImageColor.getrgb(value)[:3] if isinstance(value, str) else value:
        case [int(red), int(green), int(blue)] if all(0 <= part <= 255 for part in (red, green, blue)):
            return red, green, blue
    raise ValueError(f"{value!r} is not a colour. Write it as [red, green, blue], each from 0 to 255.")


WrittenColour = Annotated[Colour, BeforeValidator(parse_colour)]


class ClassFields(BaseModel):
    """A class as a COCO category, a palette or a model states it."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    name: str
    colour: Any = Field(None, validation_alias=AliasChoices("colour", "color"))  # read only if it is used
    slender: bool | None = None
    aliases: list[str] = []

    def to_class(self) -> "DamageClass":
        known = class_named(self.name)
        return DamageClass(
            known.name,
            known.colour if known in BUILT_IN or not self.colour else parse_colour(self.colour),
            known.slender if self.slender is None else self.slender,
            tuple(dict.fromkeys([*known.aliases, *self.aliases])),
        )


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
        return ClassFields.model_validate(fields).to_class()


CRACK = DamageClass("crack", (255, 0, 0), True, ("cracking", "fissure"))
EFFLORESCENCE = DamageClass("efflorescence", (0, 255, 0), False, ("efflo",))
SPALLING = DamageClass("spalling", (128, 0, 128), False, ("spall", "spallation"))
REBAR = DamageClass(
    "rebar", (0, 255, 255), True, ("exposed_rebar", "rebar_exposure", "exposed_bar", "exposed_reinforcement")
)
VOID = DamageClass("void", (255, 200, 0), False, ("bughole",))
BUILT_IN = (CRACK, EFFLORESCENCE, SPALLING, REBAR, VOID)
# These two are no damage, and are in no dataset's classes. They go by LabelMe's names for them.
BACKGROUND = DamageClass("_background_", (0, 0, 0), False, ("bg", "unlabeled", "unlabelled", "no_damage"))
IGNORED = DamageClass("__ignore__", (224, 224, 192), False, ("ignored", "ignore_region", "dont_care"))
RESERVED = (BACKGROUND, IGNORED)


@lru_cache(maxsize=4096)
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


def without_number(label: str) -> str:
    """`crack-1`, `crack3` and `crack (2)` are `crack`."""
    return re.sub(r"(?<=[^\W\d_])[\s_#.(-]*\d+\)?$", "", label.strip())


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
