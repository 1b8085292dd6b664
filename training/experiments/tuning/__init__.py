"""The search for the best values of a training config's keys."""
