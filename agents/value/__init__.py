"""Value functions: what a sheet is worth after a round's marks."""
