"""What the structures in the store have in common."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Kept as JSON. A field that this release does not know is refused, and so never dropped."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def digest_of(*parts: Any) -> str:
    """A short text that changes when any of `parts` does. They are JSON's types, or have a lasting `repr`."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:20]
