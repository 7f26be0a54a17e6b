"""A class's pixel threshold, chosen on one set and scored on another: `threshold.py MODEL CLASS VAL TEST`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import NDArray

import damage_inst
from damage_inst.detection.detector import Detector
from damage_inst.detection.spec import Predictor
from damage_inst.evaluation.tables import Table, fraction
from damage_inst.io.photos import Pixels

THRESHOLDS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


class Remembering:
    """A predictor that runs its network once for each tile, whatever the threshold."""

    def __init__(self, predictor: Predictor) -> None:
        self.spec, self.concurrency = predictor.spec, predictor.concurrency
        self._predictor, self._outputs = predictor, dict[int, Sequence[NDArray]]()

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        if (key := hash(pixels.tobytes())) not in self._outputs:
            self._outputs[key] = self._predictor(pixels)
        return self._outputs[key]


def main(model: str, cls: str, val: str, test: str) -> None:
    detector = Detector(Remembering(damage_inst.load_model(model).predictor))
    spec = detector.spec

    def f1(truth: str, threshold: float) -> float:
        detector.spec = replace(
            spec, rules={**spec.rules, cls: replace(spec.rules[cls], threshold=threshold)}
        )
        return float(damage_inst.evaluate(truth, model=detector, classes=[cls])["classes"][cls]["f1"])

    on_val = {threshold: f1(val, threshold) for threshold in THRESHOLDS}
    chosen = max(on_val, key=on_val.__getitem__)
    rows = [
        [name, str(threshold), fraction(on_val[threshold], 3), fraction(f1(test, threshold), 3)]
        for name, threshold in (("Default", spec.rules[cls].threshold), ("Chosen", chosen))
    ]
    print(Table(f"Pixel F1 of {cls}", ["", "Threshold", "Validation", "Test"], rows).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
