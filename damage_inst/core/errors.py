"""The one error that means "the input is wrong", as opposed to "the program is"."""

import json
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError


class InputError(Exception):
    """A mistake in a call or a file. The message names the file, the cause and the fix."""


# What parsers raise on a file that is not what it claims to be. XML's error is a SyntaxError.
# Errors that mean a bug, such as TypeError, are not among them: validate before using what is read.
_MALFORMED = (ValueError, SyntaxError, EOFError, OverflowError, RecursionError, struct.error, zlib.error)
_MOST_FIELDS_NAMED = 3


@contextmanager
def reading(source: Path | str) -> Iterator[None]:
    """Turn a failure to make sense of `source` into an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{source}: can't be read ({error.strerror or error}).") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{source}: is not UTF-8 text. Save it again with UTF-8 encoding.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{source}: is not valid JSON ({error}). Export it again.") from error
    except ValidationError as error:
        raise InputError(f"{source}: {_wrong_fields(error)}") from error
    except KeyError as error:
        raise InputError(f"{source}: {error} is missing. Export the file again.") from error
    except _MALFORMED as error:
        raise InputError(f"{source}: {error}") from error


def _wrong_fields(error: ValidationError) -> str:
    """Such as `shapes.0.points: Field required.`"""
    sentences = []
    for fault in error.errors()[:_MOST_FIELDS_NAMED]:
        field = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        sentences.append(f"{field}: {cause}." if field else f"{cause}.")
    return " ".join(sentences)


def raise_all(problems: Sequence[str], shown: int = 10) -> None:
    """Raise one `InputError` that lists `problems`, if there are any."""
    if problems:
        more = [f"… and {len(problems) - shown} more."] if len(problems) > shown else []
        raise InputError("\n".join([*problems[:shown], *more]))
