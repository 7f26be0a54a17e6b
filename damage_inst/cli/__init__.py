"""The `damage-inst` command: it parses, calls the library, and prints."""

import io
import sys
from collections.abc import Sequence

import typer

from damage_inst.cli import (
    check,
    compare,
    convert,
    evaluate,
    export,
    inspect,
    learn,
    marker,
    report,
    review,
    train,
)
from damage_inst.cli.command import Command
from damage_inst.core.errors import InputError

app = typer.Typer(
    help="Find, outline and measure concrete damage in photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=Command)(inspect.inspect)
app.command(cls=Command)(review.review)
app.command(cls=Command)(learn.learn)
app.command(cls=Command)(report.report)
app.command(cls=Command)(compare.compare)
app.command(cls=Command)(marker.marker)
app.command(cls=Command)(convert.convert)
app.command(cls=Command)(check.check)
app.command(cls=Command)(train.train)
app.command("eval", cls=Command)(evaluate.evaluate)
app.command(cls=Command)(train.ablate)
app.command(cls=Command)(export.export)


@app.callback()
def _before_any_command() -> None:
    from damage_inst.io.progress import log_to_console

    log_to_console()


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 when some files failed, and 2 on a bad call or input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it may lack a file name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="damage-inst")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:  # a full disk, or a folder that is not ours to write in
        where = f"{error.filename2 or error.filename}: " if error.filename else ""
        typer.echo(
            f"Error: {where}{error.strerror or error}. Put that right, and run the command again.", err=True
        )
        sys.exit(2)
