"""This package shows games and sheets to people: as text, as pictures, and in a window."""
