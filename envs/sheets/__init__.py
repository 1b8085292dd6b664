"""The shipped sheets."""
