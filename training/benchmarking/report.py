"""A benchmark's report: one page that needs no other file, with its figures and data beside it."""

from base64 import b64encode
from pathlib import Path

import jinja2

from ...evaluation.stats.aggregates import MIN_SEEDS
from ...formats.files import csv_text, write_atomically
from .figures import MAX_SHOWN, draw_figures
from .results import Results


def write_report(folder: Path, results: Results) -> Path:
    """Write the tables, the figures and then the page, whose path is returned."""
    runs = results.runs
    tables = {"results": runs, "curves": results.curves}
    for name, rows in (tables | {"summary": results.summary, "pairs": results.pairs}).items():
        write_atomically(folder / f"{name}.csv", csv_text(rows) if rows else "", derived=True)
    figures = draw_figures(results)
    (folder / "figures").mkdir(exist_ok=True)
    for name, picture in figures.items():
        write_atomically(folder / "figures" / f"{name}.svg", picture, derived=True)
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = template.render(
        results=results,
        plan=results.plan,
        runs=runs,
        figures={name: b64encode(picture).decode() for name, picture in figures.items()},
        min_seeds=MIN_SEEDS,
        max_shown=MAX_SHOWN,
    )
    write_atomically(folder / "report.html", page, derived=True)
    return folder / "report.html"
