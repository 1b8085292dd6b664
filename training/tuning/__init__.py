"""A search tries many values for the keys of one training config, and keeps the best config."""
