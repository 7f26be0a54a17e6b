"""The Detectron2 extension. Importing it registers our models and heads with Detectron2."""

from importlib.util import find_spec

from damage_inst.core.errors import InputError

if not all(map(find_spec, ("torch", "detectron2", "timm"))):
    raise InputError(
        "This needs the full install: in a clone, run `make env`, then use .conda/bin/damage-inst."
    )

from damage_inst.training import modeling
from damage_inst.training.config import add_damage_config, load_config
from damage_inst.training.data.catalog import register_dataset
from damage_inst.training.evaluator import DamageEvaluator
from damage_inst.training.run import train

__all__ = ["DamageEvaluator", "add_damage_config", "load_config", "modeling", "register_dataset", "train"]
