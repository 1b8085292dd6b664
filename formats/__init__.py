"""This package reads and writes files, and words their errors. It knows nothing of the game."""
