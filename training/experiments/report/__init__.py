"""Outcomes as statistics, tables, figures and a page. Nothing here reads a file of a run."""
