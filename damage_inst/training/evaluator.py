"""Our metrics as a Detectron2 `DatasetEvaluator`."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from detectron2.data import MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect, components, from_mask
from damage_inst.core.pieces import join
from damage_inst.datasets.dataset import Dataset
from damage_inst.detection.detector import Detector
from damage_inst.evaluation.counts import PhotoCounts, Protocol, count_photo
from damage_inst.evaluation.summary import PURPOSES, RATIOS, summarise


class DamageEvaluator(DatasetEvaluator):
    """Scores a dataset from `register_dataset`, in one process or several.

    A model's output for a photo may be `instances` with masks, `sem_seg` logits, or `defects`.
    After `evaluate`, `metrics` holds everything that `damage-inst eval` would write.
    """

    def __init__(self, *datasets: str | Dataset, protocol: Protocol | None = None) -> None:
        self._protocol = protocol or Protocol()
        self._truth = [MetadataCatalog.get(d).damage_dataset if isinstance(d, str) else d for d in datasets]
        first = datasets[0]
        self._outputs = MetadataCatalog.get(first).damage_classes if isinstance(first, str) else first.classes
        self._photos = [(entry, dataset.classes) for dataset in self._truth for entry in dataset.entries]
        self.metrics: dict[str, Any] = {}
        self.reset()

    def reset(self) -> None:
        self._counts: dict[int, PhotoCounts] = {}

    def process(self, inputs: Iterable[Mapping[str, Any]], outputs: Iterable[Mapping[str, Any]]) -> None:
        for sample, output in zip(inputs, outputs, strict=True):
            entry, classes = self._photos[sample["image_id"]]
            predictions = _as_defects(output, self._outputs)
            self._counts[sample["image_id"]] = count_photo(
                Path(entry.path).name,
                (entry.width, entry.height),
                entry.drawn(),
                predictions,
                classes,
                self._protocol,
                entry.ignored(),
            )

    def evaluate(self) -> dict[str, dict[str, float]]:
        """The headline figures, in percent as Detectron2 has them. Every process gets them."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "TypedStorage is deprecated")  # in Detectron2 0.6's gather
            shares = comm.all_gather(self._counts)
        counts = {index: each for share in shares for index, each in share.items()}
        self.metrics = summarise([counts[index] for index in sorted(counts)], self._protocol)
        overall = self.metrics["overall"]
        figures = {
            **{f"{purpose}_{name}": overall[purpose][name] for purpose in PURPOSES for name in RATIOS},
            **{f"iou_{name}": each["iou"] for name, each in self.metrics["classes"].items()},
            **{key: overall[key] for key in ("damage_iou", "ap", "ap50")},
        }
        return {"damage": {key: 100 * value for key, value in figures.items() if value is not None}}

    def run(self, detector: Detector) -> dict[str, dict[str, float]]:
        """Score `detector` under its own inference protocol, with the photos shared among the processes."""
        self.reset()
        for index in range(comm.get_rank(), len(self._photos), comm.get_world_size()):
            self.process([{"image_id": index}], [{"defects": detector(self._photos[index][0].pixels())}])
        return self.evaluate()


def _as_defects(output: Mapping[str, Any], classes: Sequence[DamageClass]) -> list[Defect]:
    if "defects" in output:
        return list(output["defects"])
    if "sem_seg" in output:
        planes = (output["sem_seg"] > 0).cpu().numpy()
        return [
            defect for cls, plane in zip(classes, planes, strict=True) for defect in components(cls, plane)
        ]
    found = output["instances"].to("cpu")
    rows = zip(found.pred_classes.tolist(), found.pred_masks.numpy(), found.scores.tolist(), strict=True)
    return join(
        [piece for index, mask, score in rows if (piece := from_mask(classes[index], mask, score=score))]
    )
