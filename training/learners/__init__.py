"""The base class `Learner`, its parts, and a file for each algorithm."""
