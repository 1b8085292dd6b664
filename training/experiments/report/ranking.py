"""The ranking as a table of text, for the terminal and for a notebook."""

from ....formats.tables import Table
from .notes import MARKS
from .results import Results


def ranking_table(results: Results, title: str) -> Table:
    """Return a row for each entry, with the ranked ones first, and warnings below."""
    rows = []
    for entry in results.ranking:
        found = results.iqm.get(entry), results.minus_best_own(entry)
        numbers = [estimate.text(".3f") if estimate else "-" for estimate in found]
        seconds = "-" if (mean := results.seconds(entry)) is None else f"{mean:,.1f}"
        marks = [name.replace("_", " ") for name in MARKS if results.mark(entry, name)]
        rows.append(
            [
                *(
                    results.short_name(entry),
                    results.ranks[entry],
                    str(len(results.runs_of(entry))),
                ),
                *numbers,
                *(
                    results.optimiser(entry) or "-",
                    results.spread(entry, "weights") or "-",
                    seconds,
                ),
                "; ".join(filter(None, [results.notes_text(entry), *marks])),
            ]
        )
    paired = f"mean minus that of {results.label(results.best_own)}"
    headings = ["algorithm", "rank", "runs", "interquartile mean", paired]
    headings += ["optimiser", "weights", "seconds a run", "notes"]
    return Table(title, headings, rows, [*results.legend(), *results.warnings()])
