"""Read the YAML of sheets and configs, with the line of each value.

Every scalar is read as text, and a pydantic model later decides what it means. So `no` stays a
name, and `3e-4` becomes a number only where a number is wanted.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from . import yaml_repairs as repairs
from .errors import InputError, brief, warn
from .yaml_repairs import TextError, line_at

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # With every alias expanded.

Place = tuple[str | int, ...]  # The keys and indices that lead to a value.

_TAGS = re.compile(r"tag:yaml.org,2002:(str|int|float|bool|null|timestamp|seq|map|merge|value)")
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


class Unquoted(str):
    """Text typed without quotes, which may be read as a number or a boolean."""


class Origin(NamedTuple):
    """The file and line, or the argument, that a value came from.

    Attributes:
        source: The name of the file or argument, as messages show it.
        line: The line in the file, or None if the value came from the caller.
        is_override: Whether the caller gave the value on top of a config.
        is_supplied: Whether this package ships or stored the value, so that no user typed it.
    """

    source: str
    line: int | None = None
    is_override: bool = False
    is_supplied: bool = False

    @property
    def is_file(self) -> bool:
        return self.line is not None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"


@dataclass
class Document:
    """Nested dicts, lists and text, with the origin of each value."""

    data: Any
    source: str
    origins: dict[Place, Origin] = field(default_factory=dict)
    hint: str = ""  # A likely cause of any error in the file, appended to each message.

    def get(self, place: Place) -> Any:
        """Return the value under the nested keys `place`, or None if there is none."""
        value = self.data
        for key in place:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def origin(self, place: Place) -> Origin:
        """Return the origin of the value at `place`, or else of the nearest section around it."""
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((self.origins[p] for p in around if p in self.origins), Origin(self.source))

    def message(self, place: Place, cause: str) -> str:
        """Prefix `cause` with the file, line and key of the value at `place`."""
        key = ".".join(part for part in place if isinstance(part, str))
        key = key if key.isprintable() else brief(key)
        return ": ".join(filter(None, (str(self.origin(place)), key, cause)))

    def error(self, place: Place, cause: str) -> InputError:
        """Return an error about the value at `place`."""
        return InputError(self.message(place, cause) + self.hint)


def parse_yaml(text: str, source: str, repair: Callable[[str], str] = str) -> Document:
    """Parse one YAML document. `source` is its name in errors.

    `repair` may rewrite the text first. It must not move any line, or errors would name wrong ones.
    """
    document = Document(None, source, hint=repairs.likely_slip(text))
    text = repairs.plain_spaces(text)
    try:
        text = repair(text)
        reader = _NodeReader(text, document)
        for root in _compose(text, document):
            if (data := reader.read(root, ())) is not None:
                if document.data is not None:
                    raise reader.error(root, "a second document starts here; keep one to a file")
                document.data = data
    except TextError as error:
        raise InputError(f"{Origin(source, line_at(text, error.index))}: {error}") from None
    return document


def _compose(text: str, document: Document) -> list[Node]:
    """Return ruamel.yaml's tree for each document. Its nodes keep their lines and quotes."""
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
        line = line_at(text, getattr(error, "position", 0))
        cause = str(error).partition("\n")[0]
    raise InputError(f"{Origin(document.source, line)}: not valid YAML: {cause}{document.hint}")


class _NodeReader:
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
            for number, warning in repairs.split_numbers(self.text, node):
                warn(f"{self.origin(number)}: {warning}")
            return [self.read(item, (*place, index)) for index, item in enumerate(node.value)]
        if repairs.is_die_with_joker(self.text, node):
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

    def mapping(self, node: Any, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self.error(key, "a key must be plain text")
            if node.flow_style:
                repairs.refuse_accidental_key(key, value)
            if key.value in own:
                raise self.error(key, f"the key {brief(key.value)} is repeated")
            self.origins[*place, key.value] = self.origin(key)
            own[key.value] = self.read(value, (*place, key.value))
        merged = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        for key in merged.keys() - own.keys():
            self.origins[*place, key] = self.origins[*place, "<<"]
        return merged | own
