"""The choices that a survey keeps until a later call names them again."""

from functools import lru_cache
from pathlib import Path

from pydantic import PositiveFloat

from damage_inst.io.files import bundled, relative_name
from damage_inst.measure.grades import Rule
from damage_inst.reports.details import Details
from damage_inst.reports.units import UnitSystem
from damage_inst.survey.stored import Stored


class Place(Stored):
    """Where a file was. It is found again whether the results folder has moved with it or without it."""

    relative: str  # from the results folder
    absolute: str

    @staticmethod
    def of(path: Path, folder: Path) -> "Place":
        """The place of `path`, for the results in `folder`."""
        return Place(relative=relative_name(path, folder), absolute=str(path.absolute()))

    def find(self, folder: Path) -> Path | None:
        """The file, if it is still there, for the results in `folder`."""
        return next((path for path in (folder / self.relative, Path(self.absolute)) if path.exists()), None)


class RuleChoice(Stored):
    name: str
    text: str | None = None  # a user's own YAML, kept so that its file may go; None for a built-in rule

    def load(self) -> Rule:
        return _load_rule(self.name, self.text)


@lru_cache(maxsize=4)
def _load_rule(name: str, text: str | None) -> Rule:
    return Rule.load(bundled("rules") / name) if text is None else Rule.parse(text, name)


class NamedModel(Stored):
    place: Place | None  # None is the shipped model
    key: str  # in the survey's `models`


class Settings(Stored):
    title: str = "Concrete damage report"
    model: NamedModel | None = None  # until one is named, the shipped model looks at new photos only
    tiled: bool = False
    mm_per_px: PositiveFloat | None = None
    marker_mm: PositiveFloat | None = None
    photo_csv: Place | None = None  # its rows are kept with their photos; the file serves photos to come
    rule: RuleChoice | None = None
    labelme: bool = False
    dxf: bool = False
    details: Details = Details()
    units: UnitSystem = "si"


class Model(Stored):
    """A model that has looked at some of the survey's photos."""

    key: str  # changes with its weights, and with how they are run
    title: str  # as reports name it
    classes: tuple[str, ...]
