"""This package holds what `benchmark` and `tune` share, since both make many training runs."""
