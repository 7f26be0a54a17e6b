"""What everything that the page sends has in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

_FARTHEST = 1_000_000  # pixels; a stroke may leave its photo, but no screen reaches this far

Id = Annotated[int, Field(ge=0, lt=2**63)]
Coordinate = Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)]
Point = tuple[Coordinate, Coordinate]  # x and y from the photo's top left corner
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)]
Millimetres = Annotated[float, Field(ge=0.001, le=10_000_000)]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
