"""Turn rows into CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Return the rows as CSV, with a column for every key that any row has.

    Text that a spreadsheet would run as a formula gets an apostrophe in front of it.
    """
    safe = [{_as_text(key): _as_text(value) for key, value in row.items()} for row in rows]
    text = io.StringIO()
    columns = list({key: None for row in safe for key in row})
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(safe)
    return text.getvalue()


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
