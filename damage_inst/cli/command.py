"""How our commands read lists of datasets, and list their options."""

import re
from typing import Any

from typer.core import TyperCommand

_PYTHON_TYPE = re.compile(r" <.*>$")  # such as <list[Path]>, which Typer puts after a name


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, kind in (("Arguments", "argument"), ("Options", "option")):
            own = (each for each in self.get_params(ctx) if each.param_type_name == kind)
            if records := [record for each in own if (record := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl([(_PYTHON_TYPE.sub("", name), text) for name, text in records])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Give each further FILE.json to the repeatable option before it, as in `--train a.json b.json`."""
        repeatable = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        words: list[str] = []
        option = None  # the one whose list goes on
        for word in args:
            name = word.partition("=")[0]
            if name in repeatable:
                option = name
            elif option and words[-1] != option:
                if word.lower().endswith(".json") and not word.startswith("-"):
                    words.append(option)
                else:
                    option = None
            words.append(word)
        return super().parse_args(ctx, words)
