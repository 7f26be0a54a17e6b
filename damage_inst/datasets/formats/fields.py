"""What the readers share to validate other tools' files."""

import base64
import io
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Side = Annotated[int, Field(gt=0, lt=2**31)]  # of a photo or a mask, in pixels
Point = tuple[float, float]


class Fields(BaseModel):
    """The fields that we read of another tool's structure. Those that we don't read may hold anything."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)


def embedded_file(text: str) -> io.BytesIO:
    """The file that base64 `text`, or a data URL, holds."""
    return io.BytesIO(base64.b64decode(text.rpartition(",")[2]))
