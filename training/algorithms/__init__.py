"""Our learners, one to a file."""
