"""What the readers share to validate other tools' files."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from damage_inst.core.errors import InputError

Side = Annotated[int, Field(gt=0, lt=2**31)]  # of a photo or a mask, in pixels
Point = tuple[float, float]


class Fields(BaseModel):
    """The fields that we read of another tool's structure. Those that we don't read may hold anything."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)


def decoded(text: str) -> bytes:
    """The file that base64 `text`, or a data URL, holds."""
    return base64.b64decode(text.rpartition(",")[2])


@contextmanager
def embedded(file: bytes) -> Iterator[io.BytesIO]:
    """An image inside a label file. If it is damaged, the error is left to name the label file."""
    try:
        yield io.BytesIO(file)
    except InputError as error:
        raise ValueError(str(error)) from error
