"""One seat against opponents that move by themselves."""
