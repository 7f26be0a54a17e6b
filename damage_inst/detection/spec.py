"""What a model carries besides its weights, and what inference needs of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, Protocol

from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.io.photos import Pixels

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ClassRule:
    """How a class's probabilities become defects."""

    threshold: float = 0.5  # for a pixel
    min_score: float = 0.0  # for a whole defect
    min_size: int = 0  # longer side of the box, in the pixels that the model saw
    coarse: bool = False  # recognised by its surroundings, so not looked for at full resolution

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError("a threshold must lie between 0 and 1.")


@dataclass(frozen=True)
class ModelSpec:
    family: Literal["dense", "instance"]
    classes: tuple[DamageClass, ...]
    size: int  # of a tile, or of the square that the whole photo is fitted into
    tiled: bool = False
    overview: int = 512  # when tiled: the longer side of the view of the whole
    flips: bool = False  # average the view of the whole over its four mirror images
    glance: bool = False  # also view the whole at half of that size, for the very widest defects
    gap: int = 0  # the longest break in a slender defect that is bridged
    refine: bool = False  # pull outlines onto the photo's edges
    rules: Mapping[str, ClassRule] = field(default_factory=dict)

    def rule(self, cls: DamageClass) -> ClassRule:
        return self.rules.get(cls.name, ClassRule())

    def to_json(self) -> str:
        classes = [cls.to_json() for cls in self.classes]
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self), "classes": classes})

    @staticmethod
    def from_json(text: str) -> "ModelSpec":
        fields = json.loads(text)
        if fields.pop("format_version") > FORMAT_VERSION:
            raise ValueError("was made by a newer damage-inst. Upgrade to use it.")
        fields["classes"] = tuple(map(DamageClass.from_json, fields["classes"]))
        fields["rules"] = {name: ClassRule(**rule) for name, rule in fields["rules"].items()}
        return ModelSpec(**fields)


class Predictor(Protocol):
    """A network. It takes RGB bytes whose sides are multiples of 32, and normalises them itself.

    A dense one returns logits (classes, height, width). An instance one takes `size` × `size` pixels, and
    returns boxes (n, 4) as xyxy, scores (n), class indexes (n) and mask probabilities (n, m, m).
    """

    spec: ModelSpec
    concurrency: int  # how many calls at once make the best use of the device

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]: ...
