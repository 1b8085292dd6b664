"""The `echt-spitze` command."""

import importlib
import pkgutil

import typer

from . import commands
from .reporting import reporting_errors, terminal

app = typer.Typer(
    help="Echt Spitze, a dice game, as a reinforcement-learning benchmark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    loaded = importlib.import_module(f"{commands.__name__}.{module.name}")
    context = getattr(loaded, "CONTEXT", None)
    app.command(module.name, context_settings=context)(reporting_errors(loaded.command))


def main() -> None:
    with terminal():
        app()


if __name__ == "__main__":
    main()
