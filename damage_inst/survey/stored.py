"""What the structures in the store have in common."""

import hashlib
import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Kept as JSON. A field that this release does not know is refused, and so never dropped."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def content_digest(*parts: Any) -> str:
    """As `digest_of`, for nests of dataclasses, models and arrays. Functions in them don't count."""
    return hashlib.sha256(json.dumps(parts, default=_content).encode()).hexdigest()[:20]


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, BaseModel) or is_dataclass(value):
        return vars(value)
    return None if callable(value) else repr(value)


def digest_of(*parts: Any) -> str:
    """A short text that changes when any of `parts` does. They are JSON's types, or have a lasting `repr`."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:20]
