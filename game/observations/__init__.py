"""This package encodes what a player sees as zeros and ones, and decodes such arrays again."""
