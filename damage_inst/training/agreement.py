"""Whether two forms of one model, such as its checkpoint and its ONNX file, find the same."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from damage_inst.core.defect import Box, Mask, paint
from damage_inst.detection.detector import Detector
from damage_inst.detection.sight import belief_at
from damage_inst.detection.spec import ModelSpec, Predictor
from damage_inst.io.photos import Pixels
from damage_inst.synthetic import make_scene

_TOSS_UP = 32  # steps of belief, or two logits: nearer the threshold, 8 bits may put a pixel on either side
_FEW_PIXELS = 2000  # added to both sides of an IoU, so that a speck at a threshold does not decide it


def drawn_photos(spec: ModelSpec) -> list[Pixels]:
    """A small scene, and for a tiled model one that takes a second view."""
    photos = [make_scene(0, 448, 352).pixels]
    if spec.tiled:
        photos.append(make_scene(1, 2 * spec.overview, spec.overview // 2).pixels)
    return photos


def compare(
    first: Predictor, second: Predictor, photos: Iterable[Pixels], exact: bool = False
) -> tuple[float | None, dict[str, float]]:
    """The IoU of all their findings in `photos`, None if there are none; and a named IoU for each check.

    Each class is checked in the findings, and for a dense model in each view too. If `exact`, a dense
    model's logits must also be the same, since two broken models may agree in finding nothing.
    """
    spec, shared, either = first.spec, Counter[str](), Counter[str]()

    def count(name: str, a: Mask, b: Mask) -> None:
        shared[name] += int((a & b).sum())
        either[name] += int((a | b).sum())

    detectors = Detector(first), Detector(second)
    for pixels in photos:
        sights = [detector.look(pixels) if spec.family == "dense" else [] for detector in detectors]
        findings = [d.candidates(pixels, own).findings for d, own in zip(detectors, sights, strict=True)]
        for cls in spec.classes:
            a, b = (paint((d for d in side if d.cls == cls), Box.of(pixels)) for side in findings)
            count("all findings", a, b)
            count(f"{cls.name} findings", a, b)
        for number, (ours, theirs) in enumerate(zip(*sights, strict=True), start=1):
            for cls, belief in ours.beliefs.items():
                cut, other = belief_at(spec.rule(cls).threshold), theirs.beliefs[cls]
                clear = np.maximum(belief, other) > cut + (0 if exact else _TOSS_UP)
                count(f"{cls.name} in view {number}", clear & (belief > cut), clear & (other > cut))
    checks = {name: (shared[name] + _FEW_PIXELS) / (either[name] + _FEW_PIXELS) for name in either}
    if exact and spec.family == "dense":
        probe = make_scene(2, 160, 160).pixels
        checks["logits"] = float(np.isclose(first(probe)[0], second(probe)[0], 0.01, 0.01).all())
    return shared["all findings"] / either["all findings"] if either["all findings"] else None, checks
