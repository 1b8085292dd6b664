"""Intervals, aggregates over seeds, and ratings."""
