"""Read the move that a reply ends with, in the words of `prompts.move_name`."""

import re
import string
import unicodedata
from collections.abc import Collection

from ..formats.errors import InputError, brief

_THOUGHT_STARTS, _THOUGHT_ENDS = re.compile(r"<think(?:ing)?>"), re.compile(r"</think(?:ing)?>")
_MARKUP = re.compile(r"\\(?:boxed|text|textbf|texttt|mathrm|mathbf)\b|[\\{}$*_`]")
_HYPHENS = re.compile("[\u2010-\u2015]")
_QUOTES = "\"'\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb"
# `~` is left out, because a move that is struck through was taken back.
_SURROUNDINGS = string.punctuation.replace("~", "") + _QUOTES + " \u2022\u3002"
_LABEL = re.compile(rf"^(?:final )?answer[ {_QUOTES}]*:")

_DRAFT = r"(?:put )?die (\d+)(?: \([\d?]x?\))? on"
_SPELLINGS = {
    r"(keep|pass)": r"\1",
    r"re[ -]?roll": "re-roll",
    rf"{_DRAFT} row (\d+)": r"die \1 on row \2",
    rf"{_DRAFT} col(?:umn)? (\d+)": r"die \1 on column \2",
    r"(?:mark )?row (\d+)(?: ?, ?| )col(?:umn)? (\d+)": r"mark row \1, column \2",
}


def find_move(reply: str | None, names: Collection[str]) -> str | None:
    r"""Return the legal move that a reply ends with, or None if the reply is unreadable.

    The last line must be one legal move and nothing more: alone, after `Answer:` or in `\boxed{}`.
    Letter case, Markdown and surrounding punctuation don't matter. Nothing inside `<think>` is
    read, so a reply that was cut off there is unreadable.

    Args:
        reply: What the model or the person wrote. None counts as an empty reply.
        names: The names of the legal moves, such as a problem's `moves`.

    Returns:
        One of `names`, or None.

    Example:
        ```python
        from echt_spitze.envs import text

        assert text.find_move("Answer: **Reroll**", ["keep", "re-roll"]) == "re-roll"
        assert text.find_move("Answer: no need to re-roll", ["keep", "re-roll"]) is None
        ```
    """
    if not isinstance(reply, str | None):
        raise InputError(f"a reply must be text, not {brief(reply)}")
    said = _THOUGHT_ENDS.split(unicodedata.normalize("NFKC", reply or "").casefold())[-1]
    if _THOUGHT_STARTS.search(said):
        return None
    last_line = next(filter(None, map(_plain, reversed(said.splitlines()))), "")
    move = _LABEL.sub("", last_line).strip(_SURROUNDINGS)
    for spelling, template in _SPELLINGS.items():
        if (match := re.fullmatch(spelling, move)) and (name := match.expand(template)) in names:
            return name
    return None


def _plain(line: str) -> str:
    """Remove markup and leading punctuation, so that a line such as a closing fence is empty."""
    words = _HYPHENS.sub("-", _MARKUP.sub(" ", line)).split()
    return " ".join(words).lstrip(_SURROUNDINGS)
