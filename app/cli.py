"""The `echt-spitze` command."""

import importlib
import pkgutil
import sys

import typer

from . import commands

app = typer.Typer(
    help="Echt Spitze, a dice game, as a reinforcement-learning benchmark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)


def main() -> None:
    """Run a command. A user's mistake ends with one line and status 2."""
    try:
        app()
    except (ValueError, OSError) as error:
        from ..formats.errors import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
