"""The loop of a training run, and its folder, metrics and signals."""
