"""Find, outline and measure concrete damage in photos.

Each command is a function here. Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from damage_inst.core.defect import Defect as Defect
    from damage_inst.core.errors import InputError as InputError
    from damage_inst.datasets.check import check as check
    from damage_inst.datasets.convert import convert as convert
    from damage_inst.datasets.formats.coco import load_dataset as load_dataset
    from damage_inst.detection.models import load_model as load_model
    from damage_inst.evaluation.evaluate import evaluate as evaluate
    from damage_inst.io.photos import read_photo as read_photo
    from damage_inst.measure.marker import write_marker_sheet as write_marker_sheet
    from damage_inst.measure.measures import measure_defect as measure_defect
    from damage_inst.review.learning import learn as learn
    from damage_inst.review.server import serve_review as serve_review
    from damage_inst.survey.compare.run import compare as compare
    from damage_inst.survey.deliver import report as report
    from damage_inst.survey.exports import write_exports as write_exports
    from damage_inst.survey.folder import open_survey as open_survey
    from damage_inst.survey.run import inspect as inspect
    from damage_inst.training.ablation import ablate as ablate
    from damage_inst.training.export import export as export
    from damage_inst.training.repeats import cross_validate as cross_validate
    from damage_inst.training.run import train as train

__version__ = "0.2.0.dev0"

_MODULES = {
    "Defect": "core.defect",
    "InputError": "core.errors",
    "ablate": "training.ablation",
    "check": "datasets.check",
    "compare": "survey.compare.run",
    "convert": "datasets.convert",
    "cross_validate": "training.repeats",
    "evaluate": "evaluation.evaluate",
    "export": "training.export",
    "inspect": "survey.run",
    "learn": "review.learning",
    "load_dataset": "datasets.formats.coco",
    "load_model": "detection.models",
    "measure_defect": "measure.measures",
    "open_survey": "survey.folder",
    "read_photo": "io.photos",
    "report": "survey.deliver",
    "serve_review": "review.server",
    "train": "training.run",
    "write_marker_sheet": "measure.marker",
    "write_exports": "survey.exports",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
