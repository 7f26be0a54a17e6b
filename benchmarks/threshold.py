"""A class's pixel threshold, chosen on one set and scored on another: `threshold.py MODEL CLASS VAL TEST`."""

import sys
from dataclasses import replace

import damage_inst
from damage_inst.metrics.tables import Table, fraction

THRESHOLDS = (0.5, 0.4, 0.3, 0.2, 0.1)


def main(model: str, cls: str, val: str, test: str) -> None:
    detector = damage_inst.load_model(model)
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
