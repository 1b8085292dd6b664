"""Repairs of commonly mistyped YAML.

A repair either reads the text as it was clearly meant, or explains a likely slip. Each one is a
rule that users and maintainers must know, so this list is closed: do not add to it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from ruamel.yaml import Node, ScalarNode

from .errors import brief

_WIDE_OR_FIXED_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_GROUPED = re.compile(r"\d{1,3}([, '\u00a0\u202f])\d{3}(\1\d{3})+")  # 1,000,000
_THOUSAND_OR_FRACTION = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.000 or 1,000
_NO_COMMAS = "inside brackets, type a number without commas, such as 1024 or 0.5"


class TextError(ValueError):
    """An error about the line that holds the character at `index`."""

    def __init__(self, cause: str, index: int) -> None:
        super().__init__(cause)
        self.index = index


def line_at(text: str, index: int) -> int:
    """Return the line number of the character at `index`, counting from 1."""
    return text.count("\n", 0, index) + 1


def plain_spaces(text: str) -> str:
    """Replace tabs, and the special spaces in text copied from a web page, with plain spaces."""
    return _WIDE_OR_FIXED_SPACE.sub(" ", text).expandtabs()


def likely_slip(text: str) -> str:
    """Return a hint to add to every error in this text, or "" if no common slip is found."""
    return _code_fence(text) or _mixed_indentation(text) or _missing_space(text)


def _code_fence(text: str) -> str:
    return " (remove the lines of ``` around it)" if text.lstrip().startswith("```") else ""


def _mixed_indentation(text: str) -> str:
    """Return a hint if tabs and spaces both indent, since lines may not nest as they look."""
    tabbed = re.search(r"^ *\t[ \t]*+[^\s:]++:", text, re.MULTILINE)
    if not (tabbed and re.search(r"^ ++\S", text, re.MULTILINE)):
        return ""
    line = line_at(text, tabbed.start())
    return f" (line {line} is indented with a tab and others with spaces; use only one of the two)"


def _missing_space(text: str) -> str:
    """Return a hint for `star:3` or `star = 3`, which YAML reads as text and not as a key."""
    found = re.search(r"^[ \t]*+(\w++)(?::(?=\S)| *[=\uff1a] *)(\S.*)", text, re.MULTILINE)
    if not found:
        return ""
    line, meant = line_at(text, found.start()), brief(f"{found[1]}: {found[2].strip()}")
    return f" (line {line} needs a colon and then a space, as in {meant})"


def is_die_with_joker(text: str, node: Node) -> bool:
    """Return whether a mapping is really a die such as `? 1 2 3 4 5`, whose `?` YAML misreads."""
    return text.startswith("?", node.start_mark.index)


def split_numbers(text: str, sequence: Node) -> Iterator[tuple[Node, str]]:
    """Yield a node and a warning for each comma in a list that may have been meant in a number.

    `[1,024]` is refused, because nobody writes a number as 024.
    """
    pairs = [(a, b) for a, b in pairwise(sequence.value) if _is_digits(a) and _is_digits(b)]
    joined = [(a, b) for a, b in pairs if a.end_mark.index + 1 == b.start_mark.index]
    others_are_spaced = ", " in text[sequence.start_mark.index : sequence.end_mark.index]
    for a, b in joined:
        typed = f"'{a.value},{b.value}'"
        if len(b.value) > 1 and b.value.startswith("0"):
            raise TextError(f"{typed} would be two numbers; {_NO_COMMAS}", a.start_mark.index)
        if others_are_spaced or (len(a.value), len(b.value)) == (1, 3):
            yield a, f"{typed} was read as two numbers, {a.value} and {b.value}; {_NO_COMMAS}"


def _is_digits(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value.isdigit()


def refuse_accidental_key(key: Node, value: Node) -> None:
    """Refuse `{games:8}` and `{games: 1,000}`, in which YAML finds a key that has no value."""
    if key.style or value.value != "":  # type: ignore[attr-defined]
        return
    if ":" in key.value:
        raise TextError(f"{brief(key.value)} needs a space after the colon", key.start_mark.index)
    if key.value.isdigit():
        raise TextError(f"',{key.value}' would start a new key; {_NO_COMMAS}", key.start_mark.index)


def without_digit_groups(text: str) -> str:
    """Turn a count such as `1,000,000` into plain digits. `1.000` and `1,000` are refused."""
    if _THOUSAND_OR_FRACTION.fullmatch(text):
        raise ValueError(f"{brief(text)} could be thousands or a fraction; type the digits alone")
    return re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text


def may_have_digit_groups(text: str) -> bool:
    """Return whether a number such as `1.200` may have been typed with a thousands separator."""
    return bool(_GROUPED.fullmatch(text) or _THOUSAND_OR_FRACTION.fullmatch(text))
