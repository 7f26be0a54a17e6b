"""Choosing each class's threshold on the validation sets, once training has ended."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from damage_inst.datasets.dataset import Dataset
from damage_inst.detection.detector import Detector
from damage_inst.evaluation.sweep import best_thresholds
from damage_inst.training.checkpoints import BEST, Checkpoint
from damage_inst.training.config import apply_options, model_spec
from damage_inst.training.predictor import TorchPredictor

log = logging.getLogger(__name__)


def choose_thresholds(run: Path, val_sets: Sequence[Dataset]) -> None:
    """Store, in the run's best checkpoint, the thresholds that give the best pixel F1 on `val_sets`.

    For Mask R-CNN they are the boxes' scores. A threshold that the config names is left as it is.
    """
    best = Checkpoint.load(run / BEST)
    field = "threshold" if best.spec.family == "dense" else "min_box_score"
    detector = Detector(TorchPredictor(best.build(), best.spec))
    for cls, threshold in best_thresholds(detector.probabilities, val_sets).items():
        if field not in best.cfg.INFERENCE.RULES.get(cls.name, {}):
            best.cfg.INFERENCE.RULES.set_new_allowed(True)
            apply_options(best.cfg, ["INFERENCE.RULES", {cls.name: {field: float(threshold)}}])
            log.info("Chose INFERENCE.RULES.%s.%s %g on the validation photos.", cls.name, field, threshold)
    replace(best, spec=model_spec(best.cfg, best.spec.classes, best.spec.trained_on)).save(run / BEST)
