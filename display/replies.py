"""This module finds the move that a reply names, in the words of `prompts.move_name`."""

import re
import unicodedata
from collections.abc import Collection

from ..formats.errors import InputError, brief

_ANSWER = re.compile(r"(?<![a-z])(?<!this )(?<!that )answer[ *_`\"'}]{0,9}:")
_CODE_FENCE = re.compile(r"```\w*$", re.MULTILINE)

# These patterns match a reply that `_plain` has simplified. Each covers one kind of decision, and
# matches its illegal moves too, so that a legal move mentioned in passing cannot stand in for one.
_ROW, _COLUMN = r"row ?(?P<row>\d+)", r"col(?:umn)? ?(?P<column>\d+)"
_FACE = r"(?:(?:showing |shows )?(?:\d?x |\d )?)"
_DRAFT = rf"die ?(?P<die>\d+) {_FACE}(?:on|onto|in|to) (?:{_ROW}|{_COLUMN})"
_REROLL = r"keep|(?P<again>re ?roll)"
_MARK = rf"pass|{_ROW} (?:and )?{_COLUMN}|col(?:umn)? ?(?P<column2>\d+) row ?(?P<row2>\d+)"
# A move is in doubt after a negation ("don't re-roll"), or before an alternative ("row 1 or 2").
_VERB = r"(?:want|going|to|play|choose|put|place|take|mark)"
_NEGATION = rf"\b(?:no|not|never|cannot|t|avoid|rather than|instead of) (?:{_VERB} ){{0,4}}"
_ALTERNATIVE = r" (?:or\b|row ?\d|col(?:umn)? ?\d)"


def find_move(reply: str | None, names: Collection[str]) -> str | None:
    """Return the name of the move that a reply chooses, or None if that is not clear.

    This reads a reply as `read_move` does, but needs no observation. So it suits the problems that
    `echt-spitze positions` writes. Reasoning up to a `</think>` tag is skipped. If the rest has an
    `Answer:`, only the first line of text after the last one is read.

    Args:
        reply: This is what the model or the person wrote. None counts as an empty reply.
        names: These are the names of all legal moves of one position.

    Returns:
        One of `names`, or None if the reply names no move, several moves or an illegal move.

    Example:
        ```python
        from echt_spitze.envs import text

        assert text.find_move("Answer: **Reroll**", ["keep", "re-roll"]) == "re-roll"
        ```
    """
    if not isinstance(reply, str | None):
        raise InputError(f"a reply must be text, not {brief(reply)}")
    text = unicodedata.normalize("NFKC", reply or "").casefold().rpartition("</think>")[2]
    *before, text = _ANSWER.split(text)
    if before:
        lines = _CODE_FENCE.sub("", text).splitlines()
        text = next((line for line in lines if re.search(r"[^\W_]", line)), "")
    kind = _REROLL if "keep" in names else _MARK if "pass" in names else _DRAFT
    pattern = rf"(?P<negated>{_NEGATION})?\b(?P<move>{kind})\b(?P<alternative>{_ALTERNATIVE})?"
    found = {_name_of(match) for match in re.finditer(pattern, _plain(text))}
    name = found.pop() if len(found) == 1 else None
    return name if name in names else None


def _plain(text: str) -> str:
    """Reduce text to words with single spaces between them, and a `|` where a sentence ends."""
    sentences = re.split(r"[.;!\n]|\?\s|(?<=\bno),", text)
    return " | ".join(" ".join(re.findall(r"[^\W_]+", sentence)) for sentence in sentences)


def _name_of(match: re.Match[str]) -> str | None:
    """Return the name of the move that a pattern matched, or None if the move is in doubt."""
    parts = {key.rstrip("2"): value for key, value in match.groupdict().items() if value}
    if "negated" in parts or "alternative" in parts:
        return None
    lines = ", ".join(f"{axis} {parts[axis]}" for axis in ("row", "column") if axis in parts)
    if lines:
        return f"die {parts['die']} on {lines}" if "die" in parts else f"mark {lines}"
    return "re-roll" if "again" in parts else parts["move"]
