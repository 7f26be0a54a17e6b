"""Pretrained timm encoders, for every model family."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import timm
from detectron2.config import CfgNode

from damage_inst.core.errors import InputError
from damage_inst.training.modeling.depthwise import speed_up_depthwise

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier goes unused


Encoder = Any  # timm's feature extractors share an interface, but no base class


def build_encoder(
    cfg: CfgNode, out_indices: Sequence[int] | None = (-4, -3, -2, -1), **options: Any
) -> Encoder:
    """A module that returns a list of feature maps, finest first, as its `feature_info` describes."""
    name = cfg.MODEL.ENCODER.NAME
    if out_indices:
        options["out_indices"] = out_indices
    pretrained = cfg.MODEL.ENCODER.PRETRAINED and not cfg.MODEL.WEIGHTS
    with fetching(name):
        encoder = timm.create_model(name, pretrained=pretrained, features_only=True, **options)
    return speed_up_depthwise(encoder)


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Explain why timm could not make the model called `name`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The weights of {name} could not be fetched from huggingface.co. Connect once, as they are "
            "kept afterwards, or set PRETRAINED False beside its name in the config."
        ) from error
    except RuntimeError as error:
        raise InputError(f"{name}: timm has no such model, or it does not fit this one ({error}).") from error
