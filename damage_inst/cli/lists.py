"""Options that take several datasets, as in `--train a.json b.json`."""

from typing import Any

from typer.core import TyperCommand


class CommandWithLists(TyperCommand):
    """Gives each further FILE.json to the repeatable option before it, where the parser takes only one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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
