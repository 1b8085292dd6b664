"""The options and output that several commands share."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..formats.errors import InputError

SHEET_HELP = "One of level1, level2, level3, mini, a generated sheet such as level1@17, or a file."
AGENT_HELP = (
    "An agent is random, greedy, ppo, general, best, mcts, optimal, a checkpoint, a run folder "
    "or module:attribute."
)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Code = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE:ATTRIBUTE", help="Allow files to import this code of yours."),
]
Sheets = Annotated[  # Pass the value through `one_or_pool`.
    list[str] | None,
    typer.Option(
        metavar="SHEET",
        help=f"{SHEET_HELP} For a pool, name one such as level1@test, or repeat this option.",
    ),
]
Players = Annotated[
    int | None, typer.Option(help="The number of players, 1 to 4. A checkpoint supplies its own.")
]
Seed = Annotated[int, typer.Option(help="The seed of the dice and of a pool's sheets.")]
Sample = Annotated[
    bool, typer.Option("--sample", help="Draw a policy's actions rather than play the likeliest.")
]
Illegal = Annotated[
    str,
    typer.Option(
        metavar="raise|replace", help="Stop at your agent's illegal moves, or play random ones."
    ),
]
Threads = Annotated[
    int | None, typer.Option(help="Threads to use. The default is OMP_NUM_THREADS, or all cores.")
]
Out = Annotated[Path | None, typer.Option(help="A new folder. The default is one in runs/.")]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Change the config, as in env.players=3."),
]


def one_or_pool(sheets: list[str] | None) -> str | list[str] | None:
    """Return the values of `--sheet` as `sheet=` takes them. Several values make a pool."""
    return sheets[0] if sheets and len(sheets) == 1 else sheets or None


def count(text: str | int) -> int:
    """Read a count as a config does, accepting forms such as `1e5`."""
    from ..formats.schema import read_whole

    try:
        return read_whole(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def refuse_keys_as_options(words: Sequence[str | None], in_env: Sequence[str] = ()) -> None:
    """Refuse a config key typed as an option, such as `--steps 1000`, and show the right form.

    The keys in `in_env` belong to the config's `env` section.
    """
    for word, following in zip(words, [*words[1:], None], strict=True):
        if word and word.startswith("--"):
            option, _, value = word.partition("=")
            key = option[2:].replace("-", "_")
            example = f"{'env.' * (key in in_env)}{key}={value or following or 'VALUE'}"
            raise InputError(
                f"there is no option {option}; --help lists the options. "
                f"Set a key of the config without dashes, as in {example}"
            )


def print_json(value: Any) -> None:
    """Print `value` as one line of strict JSON."""
    print(json.dumps(value, allow_nan=False))


@contextmanager
def reporting_a_stop() -> Iterator[None]:
    """After Ctrl-C or SIGTERM, print how to resume, and exit with that signal's usual status."""
    from ..training.runs.signals import Stopped

    try:
        yield
    except Stopped as stop:
        print(stop, file=sys.stderr)
        raise typer.Exit(128 + stop.signal_number) from None


def sorted_for_resume(
    config: str | None, overrides: list[str] | None, resume: Path | None
) -> tuple[str | None, list[str]]:
    """Return the config's name and the overrides, as the user meant them.

    With `--resume` no config is named, so the parser takes the first override for that name.
    """
    if resume and config and "=" in config:
        return None, [config, *(overrides or ())]
    return config, overrides or []
