"""The one YAML reader, for sheets and configs.

Every scalar is read as text, and the pydantic model decides what it means. So `no` stays a name,
`3e-4` becomes a number where one is wanted, and each error can point at its line.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from ruamel.yaml import YAML, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from .errors import InputError, brief, warn

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # counted with every alias expanded

Place = tuple[str | int, ...]  # the keys and indices that lead to a value

_WIDE_OR_FIXED_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")  # as web pages have them
_TAGS = re.compile(r"tag:yaml.org,2002:(str|int|float|bool|null|timestamp|seq|map|merge|value)")
_NO_COMMAS = "inside brackets, type a number without commas, such as 1024 or 0.5"
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


class Unquoted(str):
    """A scalar typed without quotes, which a field of no fixed type may take for a number."""


class TextError(ValueError):
    """Raised by a `repair` function, to refuse the line that holds the character at `index`."""

    def __init__(self, cause: str, index: int) -> None:
        super().__init__(cause)
        self.index = index


class Origin(NamedTuple):
    """Where a value came from: a line of a file, or else the caller."""

    source: str  # as messages name it
    line: int | None = None
    is_override: bool = False

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"


@dataclass
class Document:
    """Nested dicts, lists and text, with where each value came from."""

    data: Any
    source: str
    origins: dict[Place, Origin] = field(default_factory=dict)
    hint: str = ""  # a likely cause of any error in this file, added to each message

    def origin(self, place: Place) -> Origin:
        """Where the value at `place` came from, or else the nearest value around it."""
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((self.origins[p] for p in around if p in self.origins), Origin(self.source))

    def message(self, place: Place, cause: str) -> str:
        """Say something of the value at `place`, naming its file, line and key."""
        key = ".".join(part for part in place if isinstance(part, str))
        key = key if key.isprintable() else brief(key)
        return ": ".join(filter(None, (str(self.origin(place)), key, cause)))

    def error(self, place: Place, cause: str) -> InputError:
        return InputError(self.message(place, cause) + self.hint)


def parse_yaml(text: str, source: str, repair: Callable[[str], str] = str) -> Document:
    """Parse one YAML document. `source` names it in errors. `repair` must move no line."""
    hint = _code_fence(text) or _mixed_indentation(text) or _missing_space(text)
    document = Document(None, source, hint=hint)
    text = _WIDE_OR_FIXED_SPACE.sub(" ", text).expandtabs()
    try:
        text = repair(text)
    except TextError as error:
        raise InputError(f"{Origin(source, _line_at(text, error.index))}: {error}") from None
    reader = _NodeReader(text, document)
    for root in _compose(text, document):
        if (data := reader.read(root, ())) is not None:
            if document.data is not None:
                raise reader.error(root, "a second document starts here; keep one to a file")
            document.data = data
    return document


def _compose(text: str, document: Document) -> list[Node]:
    """ruamel.yaml's tree of each document in the text. Its nodes keep their lines and quotes."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth, yaml.composer.warn_double_anchors = MAX_DEPTH + 1, False
    try:
        return list(yaml.compose_all(text))
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        if isinstance(error, MaxDepthExceededError):
            raise InputError(f"{Origin(document.source, line)}: {_TOO_DEEP}") from None
        cause = error.problem or error.context
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        line = _line_at(text, getattr(error, "position", 0))
        cause = str(error).partition("\n")[0]
    raise InputError(f"{Origin(document.source, line)}: not valid YAML: {cause}{document.hint}")


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _code_fence(text: str) -> str:
    return " (remove the lines of ``` around it)" if text.lstrip().startswith("```") else ""


def _missing_space(text: str) -> str:
    """To YAML, `star:3` and `star = 3` are text, not a key with its value."""
    found = re.search(r"^[ \t]*+(\w++)(?::(?=\S)| *[=\uff1a] *)(\S.*)", text, re.MULTILINE)
    if not found:
        return ""
    line, meant = _line_at(text, found.start()), brief(f"{found[1]}: {found[2].strip()}")
    return f" (line {line} needs a colon and then a space, as in {meant})"


def _mixed_indentation(text: str) -> str:
    """How far a tab indents depends on the editor, so beside spaces it may not nest as it looks."""
    tabbed = re.search(r"^ *\t[ \t]*+[^\s:]++:", text, re.MULTILINE)
    if not (tabbed and re.search(r"^ ++\S", text, re.MULTILINE)):
        return ""
    line = _line_at(text, tabbed.start())
    return f" (line {line} is indented with a tab and others with spaces; use only one of the two)"


def _is_digits(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value.isdigit()


class _NodeReader:
    """Copies nodes into dicts, lists and text, within the limits, and records their lines."""

    def __init__(self, text: str, document: Document) -> None:
        self.text, self.source, self.origins = text, document.source, document.origins
        self.values = 0

    def origin(self, node: Node, lines_down: int = 0) -> Origin:
        return Origin(self.source, node.start_mark.line + 1 + lines_down)

    def error(self, node: Node, cause: str) -> InputError:
        return InputError(f"{self.origin(node)}: {cause}")

    def read(self, node: Node, place: Place) -> Any:
        self.values += 1
        if len(place) > MAX_DEPTH:
            raise self.error(node, _TOO_DEEP)
        if self.values > MAX_VALUES:
            raise self.error(node, f"more than {MAX_VALUES:,} values, counting aliases in full")
        if not _TAGS.fullmatch(str(node.tag)):
            raise self.error(node, f"tags such as {brief(node.tag)} are not supported")
        self.origins.setdefault(place, self.origin(node))
        if isinstance(node, ScalarNode):
            return self.scalar(node, place)
        if isinstance(node, SequenceNode):
            self.check_commas(node)
            return [self.read(item, (*place, index)) for index, item in enumerate(node.value)]
        if self.text.startswith("?", node.start_mark.index):
            # YAML takes the die `? 1 2 3 4 5` for a mapping. Read it as a line of text.
            parts = [self.read(part, (*place, 0)) for pair in node.value for part in pair]
            return " ".join(["?", *(str(part) for part in parts if part is not None)])
        return self.mapping(node, place)

    def scalar(self, node: ScalarNode, place: Place) -> str | None:
        if not node.style:
            return None if node.value in ("", "~", "null") else Unquoted(node.value)
        if node.style == "|":
            lines = [n for n, line in enumerate(node.value.split("\n"), 1) if line.strip()]
            self.origins |= {(*place, row): self.origin(node, n) for row, n in enumerate(lines)}
        return str(node.value)

    def check_commas(self, node: SequenceNode) -> None:
        """A comma between digits ends an item, but may have been typed as part of one number."""
        pairs = [(a, b) for a, b in pairwise(node.value) if _is_digits(a) and _is_digits(b)]
        joined = [(a, b) for a, b in pairs if a.end_mark.index + 1 == b.start_mark.index]
        others_are_spaced = ", " in self.text[node.start_mark.index : node.end_mark.index]
        for a, b in joined:
            if len(b.value) > 1 and b.value.startswith("0"):
                raise self.error(a, f"'{a.value},{b.value}' would be two numbers; {_NO_COMMAS}")
            if others_are_spaced or (len(a.value), len(b.value)) == (1, 3):
                read = f"'{a.value},{b.value}' was read as two numbers, {a.value} and {b.value}"
                warn(f"{self.origin(a)}: {read}; {_NO_COMMAS}")

    def mapping(self, node: Any, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self.error(key, "a key must be plain text")
            if node.flow_style and not key.style and value.value == "":
                if ":" in key.value:
                    raise self.error(key, f"{brief(key.value)} needs a space after the colon")
                if key.value.isdigit():
                    raise self.error(key, f"',{key.value}' would start a new key; {_NO_COMMAS}")
            if key.value in own:
                raise self.error(key, f"the key {brief(key.value)} is repeated")
            self.origins[*place, key.value] = self.origin(key)
            own[key.value] = self.read(value, (*place, key.value))
        merged = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        for key in merged.keys() - own.keys():
            self.origins[*place, key] = self.origins[*place, "<<"]
        return merged | own
