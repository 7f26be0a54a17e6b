"""A defect's pixels in the compressed form that is stored."""

import hashlib
from typing import Any

from pydantic import BaseModel, ConfigDict

from damage_inst.core import rle
from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect


class Outline(BaseModel):
    """COCO's run lengths, with the box and area, which are wanted far more often than the mask."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: tuple[int, int]  # width and height of the photo
    counts: str
    box: Box
    area: int

    @staticmethod
    def of(defect: Defect, size: tuple[int, int]) -> "Outline":
        """The part of `defect` that lies in a photo of `size`, which is its width and height."""
        inside = defect.clipped(Box(0, 0, *size))
        if inside is None:
            raise ValueError("the outline has no pixel inside its photo.")
        return Outline(
            size=size, counts=rle.encode(inside, *size)["counts"], box=inside.box, area=inside.area
        )

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.counts.encode()).hexdigest()[:20]

    @property
    def segmentation(self) -> dict[str, Any]:
        """As COCO has it."""
        return {"size": list(self.size[::-1]), "counts": self.counts}

    def to_defect(self, cls: DamageClass, score: float = 1.0) -> Defect:
        """The mask, as a defect of class `cls` with this `score`."""
        defect = rle.decode(self.segmentation, cls, score)
        if defect is None:
            raise ValueError("the outline has no pixel.")
        return defect
