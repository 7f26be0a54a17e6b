"""A learned model: an ONNX file as it was, with a linear head on its features in one more metadata entry."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from damage_inst.core.classes import DamageClass
from damage_inst.detection.spec import CELL, ClassRule, ModelSpec, Predictor
from damage_inst.io.photos import Pixels

HEAD_KEY = "damage_inst_head"  # of the file's metadata

# It is drawn from features alone, which the whole network gives for the view of the whole.
_NEW_CLASS_RULE = ClassRule(coarse=True, min_size=8, min_score=0.65)
_METADATA_FIELD, _KEY_FIELD, _VALUE_FIELD = 14, 1, 2  # in onnx.proto: of a model, and of one of its entries


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Correction(_Stored):
    """What is added to one class's logits. A class that the network lacks has only this."""

    cls: dict[str, Any]  # as `DamageClass.to_json` gives it
    weights: list[float]  # one for each channel of the features
    bias: float
    only_lowers: bool = False

    def logits(self, features: NDArray) -> NDArray[np.float32]:
        """(height, width), from `features` (channels, height / 16, width / 16)."""
        cells = np.tensordot(np.array(self.weights, np.float32), features, 1) + np.float32(self.bias)
        logits = cv2.resize(cells, None, fx=CELL, fy=CELL)
        return np.minimum(logits, 0) if self.only_lowers else logits


class Head(_Stored):
    format_version: Literal[1] = 1
    corrections: list[Correction]
    trained_on: tuple[str, ...] = ()  # as in `ModelSpec`


class LearnedPredictor:
    """A `Predictor` with a head. Its quick layers stay as they are: the head verifies what they propose."""

    def __init__(self, network: Predictor, head: Head) -> None:
        self.network, self.concurrency = network, network.concurrency
        self._corrections = {DamageClass.from_json(each.cls): each for each in head.corrections}
        old = network.spec
        new = [cls for cls in self._corrections if cls not in old.classes]
        self.spec: ModelSpec = replace(
            old,
            classes=(*old.classes, *new),
            rules={**old.rules, **{cls.name: _NEW_CLASS_RULE for cls in new}},
            trained_on=(*old.trained_on, *head.trained_on),
        )

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        own, features = self.network(pixels)
        logits = np.zeros((len(self.spec.classes), *own.shape[1:]), np.float32)
        logits[: len(own)] = own
        for cls, correction in self._corrections.items():
            logits[self.spec.classes.index(cls)] += correction.logits(features)
        return logits, features

    def propose(self, pixels: Pixels) -> NDArray:
        return self.network.propose(pixels)


def with_head(model: bytes, head: Head, old_head: str | None = None) -> bytes:
    """The ONNX file `model` with `head`, in place of `old_head`, which is the text of any that it has.

    A protocol buffer's fields may come in any order, so an entry can be appended without the `onnx` package.
    """
    if old_head is not None:
        model = model.replace(_entry(old_head), b"")
    return model + _entry(head.model_dump_json())


def _entry(text: str) -> bytes:
    return _field(
        _METADATA_FIELD, _field(_KEY_FIELD, HEAD_KEY.encode()) + _field(_VALUE_FIELD, text.encode())
    )


def _field(number: int, content: bytes) -> bytes:
    """A field whose length comes before it, in groups of seven bits from the lowest."""
    start, length = bytearray([number << 3 | 2]), len(content)
    while length >= 0x80:
        start.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*start, length]) + content
