"""What a model carries besides its weights, and what detection needs of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, field
from typing import Annotated, Any, Literal, Protocol

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt
from pydantic.dataclasses import dataclass

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.io.photos import Pixels

FORMAT_VERSION = 2  # version 1 lacks some fields, whose defaults are what it did
TRAINED_ON_DIGITS = 12
CELL = 16  # pixels a side that one feature vector of a foundation model describes

_NO_UNKNOWN_FIELDS = ConfigDict(extra="forbid", defer_build=True)


@dataclass(frozen=True, config=_NO_UNKNOWN_FIELDS)
class ClassRule:
    """How a class's probabilities become defects. Sizes are in the pixels that the model saw."""

    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5  # for a pixel
    min_score: float = 0.0  # the reporting line: a defect that scores less is only doubtful
    min_size: int = 0  # longer side of the box
    coarse: bool = False  # recognised by its surroundings, so not looked for at full resolution
    evidence: NonNegativeInt = 0  # a defect's score is the mean of this many best pixels; 0 is all
    smoothing: NonNegativeFloat = 0  # sigma of a blur on the logits, which takes specks and spurs off
    min_box_score: float = 0.0  # for each of an instance model's boxes


@dataclass(frozen=True, config=_NO_UNKNOWN_FIELDS)
class ModelSpec:
    family: Literal["dense", "instance"]
    classes: tuple[DamageClass, ...]
    size: int  # of a tile, or of the square that the whole photo is fitted into
    tiled: bool = False
    overview: int = 512  # when tiled: the longer side of the view of the whole
    smallest: int = 0  # when tiled: a photo with a shorter longer side is enlarged to this
    flips: bool = False  # average the view of the whole over its four mirror images
    glance: bool = False  # also view the whole at half of that size, for the very widest defects
    gap: int = 0  # the longest break in a slender defect that is bridged, whichever way it runs
    reach: int = 0  # the longest that is bridged between two ends that point at each other
    refine: bool = False  # pull all outlines onto the photo's edges, as Kim & Cho propose
    context: bool = False  # has quick layers that propose, and a foundation model that verifies
    rules: Mapping[str, ClassRule] = field(default_factory=dict)
    trained_on: tuple[str, ...] = ()  # the first hex digits of each training photo's SHA-256

    def rule(self, cls: DamageClass) -> ClassRule:
        return self.rules.get(cls.name, ClassRule())

    def reporting_line(self, cls: DamageClass) -> float:
        """The least score of a finding. Even with no `min_score`, what verifying refutes is not one."""
        rule = self.rule(cls)
        return rule.min_score or (rule.threshold if self.context else 0)

    def reports(self, defect: Defect) -> bool:
        return defect.score >= self.reporting_line(defect.cls)

    def to_json(self) -> str:
        classes = [cls.to_json() for cls in self.classes]
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self), "classes": classes})

    @staticmethod
    def from_json(text: str) -> "ModelSpec":
        stored = _Stored.model_validate_json(text)
        if stored.format_version > FORMAT_VERSION:
            raise ValueError("was made by a newer damage-inst. Upgrade to use it.")
        classes = tuple(map(DamageClass.from_json, stored.classes))
        return ModelSpec(classes=classes, **(stored.model_extra or {}))


class _Stored(BaseModel, extra="allow", defer_build=True):
    format_version: int
    classes: list[dict[str, Any]]


class Predictor(Protocol):
    """A network. It takes RGB bytes whose sides are multiples of 32, and normalises them itself.

    A dense one returns logits (classes, height, width); with `spec.context`, also its foundation model's
    features (channels, height / 16, width / 16). An instance one takes `size` × `size` pixels, and returns
    boxes (n, 4) as xyxy, scores (n), class indexes (n) and mask probabilities (n, m, m).
    """

    spec: ModelSpec
    concurrency: int  # how many calls at once make the best use of the device

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]: ...

    def propose(self, pixels: Pixels) -> NDArray:
        """With `spec.context`: the logits of the quick layers alone, for the first classes or for all."""
