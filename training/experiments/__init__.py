"""Experiments of many runs: one runner, and the benchmarks and searches that feed it jobs."""
