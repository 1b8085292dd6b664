"""The error and the warning for bad input, and common checks."""

import difflib
import operator
import warnings
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """A file, argument or action that cannot be used.

    The message names the input, the place in it, and the cause. A command prints that message
    alone, and exits with status 2.

    Example:
        ```python
        from echt_spitze.envs import InputError, sheet_dict

        try:
            sheet_dict("levl1")
        except InputError as error:
            print(error)
        ```
    """


class InputWarning(UserWarning):
    """A warning that an input may not have been read as the user meant it."""


def warn(message: str) -> None:
    """Issue an `InputWarning`, which a command prints as one line."""
    warnings.warn(message, InputWarning, stacklevel=2)


def mark_as_users(error: BaseException, name: str) -> None:
    """Record that `error` came from the user's code `name`, so that its traceback is shown."""
    if not is_users(error):
        vars(error)["users_code"] = name
        error.add_note(f"This error came from your code, {name}.")


def is_users(error: BaseException) -> bool:
    """Return whether `error` was raised inside a user's own code."""
    return "users_code" in vars(error)


def brief(value: object) -> str:
    """Quote a user's value for a message, cut short and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def suggest(word: object, choices: Iterable[str]) -> str:
    """Return a hint that names the choice closest to `word`, or all choices if none is close."""
    names, typed = list(choices), str(word)[:100].lower()
    nearest = sorted(  # Of two equally close choices, the shorter is likelier.
        difflib.get_close_matches(typed, names),
        key=lambda name: (-difflib.SequenceMatcher(None, name, typed).ratio(), len(name)),
    )
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    """Return `value` if it is one of `choices`. `name` is its name in the error."""
    names = list(choices)
    if not isinstance(value, str) or value not in names:
        raise InputError(f"unknown {name} {brief(value)}; {suggest(value, names)}")
    return value


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int if it is a Python or NumPy integer from `low` to `high`."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or not low <= number <= high:
        wanted = f"a whole number from {low} to {high:,}"
        raise InputError(f"{name} must be {wanted}, not {brief(value)}")
    return number
