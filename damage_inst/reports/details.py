"""What a person tells the report: the cover's names and dates, and the size of each element."""

import base64
import difflib
import io
import re
from pathlib import Path
from typing import Any, Literal

import yaml
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, model_validator

from damage_inst.core.errors import reading
from damage_inst.io.photos import fitted, read_photo

Unit = Literal["ft", "ft²", "m", "m²", "each"]

_LOGO_SIDE = 900  # pixels: 400 to the inch on the cover
_UNIT_NAMES = {
    "ft": ("ft", "feet", "foot", "lf", "lft", "linft"),
    "ft²": ("ft²", "ft2", "ft^2", "sqft", "sf", "sft", "squarefeet"),
    "m": ("m", "metre", "metres", "meter", "meters"),
    "m²": ("m²", "m2", "m^2", "sqm", "squaremetres", "squaremeters"),
    "each": ("each", "ea"),
}


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class ElementSize(_Written):
    """An element's total quantity, which is divided among the condition states."""

    total: float = Field(gt=0)
    unit: Unit
    along: Literal["horizontal", "vertical"] = "horizontal"  # how its length runs in the photos

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, written: Any) -> Any:
        fields = {"total": written} if isinstance(written, str) else written
        if isinstance(fields, dict) and "unit" not in fields and isinstance(fields.get("total"), str):
            return fields | _quantity(fields["total"])
        return fields

    @model_validator(mode="after")
    def _is_one_thing(self) -> "ElementSize":
        if self.unit == "each" and self.total != 1:
            raise ValueError("photos don't tell which of several it is. Make each an element, as `1 each`")
        return self


def _quantity(words: str) -> dict[str, Any]:
    """The total and unit in `words`, such as `1200 sq ft`."""
    match = re.fullmatch(r"(\d[\d.,]*)(.*)", "".join(words.split()).casefold())
    unit = match and next((u for u, names in _UNIT_NAMES.items() if match[2].replace(".", "") in names), None)
    if not (match and unit):
        raise ValueError(f"{words!r} needs a number and one of the units ft, ft2, m, m2 and each")
    number = match[1]
    if unit.startswith("ft") and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number):
        number = number.replace(",", "")  # where feet are used, a comma parts the thousands
    elif re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", number) and not unit.startswith("ft"):
        raise ValueError(f"{number} could be read two ways. Write thousands with no mark, or two decimals")
    return {"total": number.replace(",", "."), "unit": unit}


class Details(_Written):
    """All of it is optional, and prints as it was typed."""

    structure: str = ""
    location: str = ""
    client: str = ""
    reference: str = ""
    firm: str = ""
    inspector: str = ""
    checker: str = ""
    inspected: str = ""  # else the dates that the camera gave the photos
    issued: str = ""  # else the day on which the report is written
    summary: str = ""  # the engineer's own words, which open the report
    logo: str = ""  # a PNG file in base 64; a person writes its path
    elements: dict[str, ElementSize] = {}


class _TextLoader(yaml.BaseLoader):
    """Leaves all as text: the reference 007 is not 7, and the client NO is not false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"has `{twice}` twice. Keep one.")
        return super().construct_mapping(node, deep)


def read_details(path: Path) -> Details:
    """The details in the YAML file `path`. They hold the logo itself, so its file may go."""
    with reading(path):
        try:
            fields = yaml.load(path.read_bytes(), _TextLoader)
        except yaml.YAMLError as error:
            raise ValueError(f"is not plain YAML. Put quotes around text with a colon. {error}") from error
        if not isinstance(fields, dict):
            raise ValueError("needs lines such as `client: Harbour Board`.")
        fields = {str(key).casefold(): value for key, value in fields.items() if value}
        for key in fields.keys() - Details.model_fields.keys():
            known = difflib.get_close_matches(key, Details.model_fields, 1) or Details.model_fields
            raise ValueError(f"there is no detail called `{key}`. Did you mean {', '.join(known)}?")
        details = Details.model_validate(fields)
    if not details.logo:
        return details
    return details.model_copy(update={"logo": _packed_logo(path.parent / details.logo.replace("\\", "/"))})


def _packed_logo(path: Path) -> str:
    file = io.BytesIO()
    Image.fromarray(fitted(read_photo(path), _LOGO_SIDE)).quantize().save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
