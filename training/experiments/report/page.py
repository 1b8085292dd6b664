"""Write a benchmark's report, and its figures and tables as files of their own."""

from base64 import b64encode
from pathlib import Path

import jinja2

from ....evaluation.stats.aggregates import MIN_SEEDS
from ....formats.csv_files import csv_text
from ....formats.writing import write_atomically
from ..budgets import LIMIT
from .figures import draw_figures
from .latex import latex_tables
from .panels import MAX_SHOWN
from .results import Results, number_format
from .tables import Row


def write_report(path: Path, results: Results, tables: dict[str, list[Row]], note: str) -> None:
    """Write the tables and figures beside `path`, and then the page, which needs no other file.

    The `note` says which published results are included.
    """
    folder, figures = path.parent, draw_figures(results)
    files: dict[str, bytes | str] = {f"figures/{name}": data for name, data in figures.items()}
    files |= {f"tables/{name}.tex": text for name, text in latex_tables(results).items()}
    files |= {f"{name}.csv": csv_text(rows) if rows else "" for name, rows in tables.items()}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_atomically(folder / name, content, derived=True)
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = template.render(
        results=results,
        protocol=results.protocol,
        names={results.label(entry): results.name(entry) for entry in results.entries},
        runs=tables["results"],
        figures={n: b64encode(data).decode() for n, data in figures.items() if n.endswith(".svg")},
        note=note,
        limit=LIMIT,
        number_format=number_format,
        min_seeds=MIN_SEEDS,
        max_shown=MAX_SHOWN,
    )
    write_atomically(path, page, derived=True)
