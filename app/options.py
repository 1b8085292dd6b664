"""Options and output that several commands share."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..formats.errors import InputError

SHEET_HELP = "level1, level2, level3, mini, a generated sheet such as level1@17, or a file."
AGENT_HELP = (
    "random, greedy, ppo, general, best, optimal, a checkpoint, a run folder or module:attribute."
)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Code = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE:ATTRIBUTE", help="Your own code, which a file may then import."),
]
Sheet = Annotated[
    str | None,
    typer.Option(
        help=f"{SHEET_HELP} Or a pool such as level1@test. A checkpoint supplies its own."
    ),
]
Players = Annotated[int | None, typer.Option(help="1 to 4. A checkpoint supplies its own.")]
Seed = Annotated[int, typer.Option(help="Chooses the deals.")]
Sample = Annotated[bool, typer.Option("--sample", help="Draw a policy's actions.")]
Threads = Annotated[int | None, typer.Option(help="By default OMP_NUM_THREADS, or the cores.")]
Out = Annotated[Path | None, typer.Option(help="A new folder. By default, one in runs/.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Such as env.players=3.")
]


def count(text: str | int) -> int:
    """Read an option as a config's counts are read, so that `1e5` is one."""
    from ..formats.schema import read_whole

    try:
        return read_whole(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def refuse_keys_as_options(words: Sequence[str | None], in_env: Sequence[str] = ()) -> None:
    """Explain `--steps 1000`. The keys `in_env` belong to the config's `env` section."""
    for word, following in zip(words, [*words[1:], None], strict=True):
        if word and word.startswith("--"):
            option, _, value = word.partition("=")
            key = option[2:].replace("-", "_")
            example = f"{'env.' * (key in in_env)}{key}={value or following or 'VALUE'}"
            raise InputError(
                f"there is no option {option}, only --out, --resume and --code. "
                f"Set a key of the config without dashes, as in {example}"
            )


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


@contextmanager
def reporting_a_stop() -> Iterator[None]:
    """Say how to carry on after Ctrl-C or SIGTERM, and exit as the signal would have."""
    from ..training.runs.signals import Stopped

    try:
        yield
    except Stopped as stop:
        print(stop, file=sys.stderr)
        raise typer.Exit(128 + stop.signal_number) from None


def sorted_for_resume(
    config: str | None, overrides: list[str] | None, resume: Path | None
) -> tuple[str | None, list[str]]:
    """With `--resume` there is no config, so the first override has landed in its place."""
    if resume and config and "=" in config:
        return None, [config, *(overrides or ())]
    return config, overrides or []
