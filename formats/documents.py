"""The one YAML reader, for sheets and configs.

Every scalar is read as text, and the pydantic model decides what it means. So `no` stays a name,
`3e-4` becomes a number where one is wanted, and each error can point at its line.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from .errors import InputError, brief

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # counted with every alias expanded

Place = tuple[str | int, ...]

_WIDE_OR_FIXED_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")  # as web pages have them
_STANDARD_TAG = re.compile(r"!|tag:yaml.org,2002:(str|int|float|bool|null|seq|map)")


class Unquoted(str):
    """A scalar typed without quotes, which a field of no fixed type may take for a number."""


@dataclass
class Document:
    """Nested dicts, lists and text, with where each value came from."""

    data: Any
    source: str
    origins: dict[Place, str] = field(default_factory=dict)
    doubt: str = ""  # about the whole file; it is added to every error

    def origin(self, place: Place) -> str:
        """Where the value at `place` came from, or else the nearest value around it."""
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((self.origins[p] for p in around if p in self.origins), self.source)

    def error(self, place: Place, cause: str) -> InputError:
        """Make the error for the value at `place`, naming its file, line and key."""
        origin = self.origin(place)
        key = ".".join(part for part in place if isinstance(part, str))
        key = key if key.isprintable() else brief(key)
        return InputError(": ".join(filter(None, (origin, key, cause))) + self.doubt)


def parse_yaml(text: str, source: str, repair: Callable[[str], str] = str) -> Document:
    """Parse one YAML document. `source` names it in errors. `repair` must move no line."""
    empty = Document(None, source, doubt=_mixed_indentation(text))
    text = repair(_WIDE_OR_FIXED_SPACE.sub(" ", text).expandtabs())
    try:
        return _Builder(text, empty).document()
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        cause = error.problem or error.context
    except InputError:
        raise
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = str(error).partition("\n")[0]
    raise InputError(f"{source}, line {line}: not valid YAML: {cause}{empty.doubt}")


def _mixed_indentation(text: str) -> str:
    """How far a tab indents depends on the editor, so beside spaces it may not nest as it looks."""
    tabbed = re.search(r"^ *\t[ \t]*+[^\s:]++:", text, re.MULTILINE)
    if not (tabbed and re.search(r"^ ++\S", text, re.MULTILINE)):
        return ""
    line = text.count("\n", 0, tabbed.start()) + 1
    return f" (line {line} is indented with a tab and others with spaces; use only one of the two)"


class _Builder:
    """Builds a document from the parser's events, within the limits."""

    def __init__(self, text: str, result: Document) -> None:
        self.text = text
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.result = result
        self.anchors: dict[str, Any] = {}
        self.values = 0

    def document(self) -> Document:
        for event in self.events:
            if isinstance(event, events.DocumentStartEvent):
                data = self.value(next(self.events), (), 0)
                if data is not None and self.result.data is not None:
                    raise self.error(event, "a second document starts here; keep one to a file")
                self.result.data = self.result.data if data is None else data
        return self.result

    def origin(self, event: Any, lines_down: int = 0) -> str:
        return f"{self.result.source}, line {event.start_mark.line + 1 + lines_down}"

    def error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self.origin(event)}: {cause}")

    def count(self, event: Any, depth: int) -> None:
        self.values += 1
        if depth > MAX_DEPTH:
            raise self.error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self.values > MAX_VALUES:
            raise self.error(event, f"more than {MAX_VALUES:,} values, counting aliases in full")

    def value(self, event: Any, place: Place, depth: int) -> Any:
        self.count(event, depth)
        self.result.origins.setdefault(place, self.origin(event))
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(event, f"no anchor is named {brief(event.anchor)}")
            return self.copy(self.anchors[event.anchor], event, depth)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            raise self.error(event, f"tags such as {brief(event.tag)} are not supported")
        if isinstance(event, events.ScalarEvent):
            value: Any = self.scalar(event, place)
        elif isinstance(event, events.SequenceStartEvent):
            items = enumerate(self.children())
            value = [self.value(item, (*place, index), depth + 1) for index, item in items]
        elif self.text[event.start_mark.index :].startswith("?"):
            value = self.joker_line(place, depth)
        else:
            value = self.mapping(place, depth)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield event

    def scalar(self, event: Any, place: Place) -> str | None:
        if not event.style:
            return None if event.value in ("", "~", "null") else Unquoted(event.value)
        if event.style == "|":
            lines = [n for n, line in enumerate(event.value.split("\n"), 1) if line.strip()]
            for index, line in enumerate(lines):
                self.result.origins[(*place, index)] = self.origin(event, line)
        return str(event.value)

    def joker_line(self, place: Place, depth: int) -> str:
        """Read `? 1 2 3 4 5`, which YAML takes for a mapping, as the line of text that it is."""
        parts = [self.value(event, place, depth + 1) for event in self.children()]
        return " ".join(["?", *(str(part) for part in parts if part is not None)])

    def mapping(self, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self.children():
            if not isinstance(event, events.ScalarEvent):
                raise self.error(event, "a key must be plain text")
            key = str(event.value)
            if key in own:
                raise self.error(event, f"the key {brief(key)} is repeated")
            self.result.origins[(*place, key)] = self.origin(event)
            own[key] = self.value(next(self.events), (*place, key), depth + 1)
        merged = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        for key in merged.keys() - own.keys():
            self.result.origins[(*place, key)] = self.result.origins[(*place, "<<")]
        return merged | own

    def copy(self, value: Any, event: Any, depth: int) -> Any:
        self.count(event, depth)
        if isinstance(value, dict):
            return {key: self.copy(item, event, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self.copy(item, event, depth + 1) for item in value]
        return value
