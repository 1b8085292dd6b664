"""These modules compute confidence intervals, aggregates over seeds, and ratings."""
