"""Each module of this package holds one of our learners."""
