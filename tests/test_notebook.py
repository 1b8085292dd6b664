"""The quickstart notebook runs in a real kernel, on small budgets."""

import nbformat
from nbclient import NotebookClient

from helpers import ROOT, csv_rows


def test_the_quickstart_draws_trains_changes_the_loss_and_compares(tmp_path):
    notebook = nbformat.read(ROOT / "examples/quickstart.ipynb", as_version=4)
    budgets, *cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    budgets.source += "\nSTEPS, GAMES, SEEDS = 1000, 100, 1"
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    drawing, *results = [cell.outputs[-1].data for cell in cells]
    assert "<svg" in drawing["image/svg+xml"]
    assert all("<table" in result["text/html"] for result in results)
    assert all(len(result["text/plain"].splitlines()) < 20 for result in results)
    assert "<img" in results[-1]["text/html"]
    assert float(csv_rows(tmp_path / "runs/cautious-1/metrics.csv")[-1]["drift"]) > 0
    runs = csv_rows(tmp_path / "runs/benchmark-1/results.csv")
    assert [(run["label"], run["status"]) for run in runs] == [
        ("ppo-100k-v1", "finished"),
        ("cautious", "finished"),
    ]
