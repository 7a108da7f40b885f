"""The `edutree` command: one module for each subcommand.

Each module imports only typer and `cli` at its top, and the rest inside its function, so that
`--help` answers at once.
"""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Annotated

import typer

from edutree.checks.findings import DataWarning
from edutree.cli.flags import as_flag
from edutree.cli.groups import spread_groups
from edutree.cli.terminal import say
from edutree.errors import InputError
from edutree.parameters import spelling

# Each name is a module of this package, holding a function of the same name.
COMMANDS = [
    "demo",
    "check",
    "snapshot",
    "fit",
    "predict",
    "flag",
    "evaluate",
    "compare",
    "profile",
    "rules",
    "bench",
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    # A decorated traceback would print variables that hold student records.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in COMMANDS:
    app.command(_name)(spread_groups(getattr(import_module(f"{__name__}.{_name}"), _name)))


def _show_version(wanted: bool) -> None:
    if wanted:
        from edutree import __version__

        say(f"edutree {__version__}")
        raise typer.Exit


@app.callback()
def _edutree(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Predict, group and explain student outcomes. New here? Run `edutree demo`."""


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 and one message if the user can mend the cause."""
    if args is None:
        # Loading the libraries makes many lasting objects, and seeking garbage among them, then
        # and at the exit, slows a short command.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    group = typer.main.get_command(app)
    with spelling(partial(as_flag, group)), warnings.catch_warnings():
        # The commands print these themselves.
        warnings.simplefilter("ignore", DataWarning)
        try:
            group(args, prog_name="edutree")
        except (InputError, OSError) as error:
            say(f"Error: {error}", error=True)
            sys.exit(2)
