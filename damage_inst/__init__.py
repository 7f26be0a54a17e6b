"""Find, outline and measure concrete damage in photos.

Each command is a function here. Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from damage_inst.annotations.check import check as check
    from damage_inst.annotations.coco import load_dataset as load_dataset
    from damage_inst.annotations.convert import convert as convert
    from damage_inst.defect import Defect as Defect
    from damage_inst.errors import InputError as InputError
    from damage_inst.evaluation import evaluate as evaluate
    from damage_inst.inspection.run import inspect as inspect
    from damage_inst.measure.marker import write_marker_sheet as write_marker_sheet
    from damage_inst.measure.measures import measure_defect as measure_defect
    from damage_inst.models import load_model as load_model
    from damage_inst.photos import read_photo as read_photo
    from damage_inst.training.ablation import ablate as ablate
    from damage_inst.training.export import export as export
    from damage_inst.training.run import train as train

__version__ = "0.1.0"

_MODULES = {
    "Defect": "defect",
    "InputError": "errors",
    "ablate": "training.ablation",
    "check": "annotations.check",
    "convert": "annotations.convert",
    "evaluate": "evaluation",
    "export": "training.export",
    "inspect": "inspection.run",
    "load_dataset": "annotations.coco",
    "load_model": "models",
    "measure_defect": "measure.measures",
    "read_photo": "photos",
    "train": "training.run",
    "write_marker_sheet": "measure.marker",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
