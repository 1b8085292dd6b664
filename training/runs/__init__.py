"""This package holds the loop of a training run, and its folder, metrics and signals."""
