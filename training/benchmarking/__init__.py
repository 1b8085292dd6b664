"""A benchmark trains several algorithms on the same tasks and seeds, and reports how they rank."""
