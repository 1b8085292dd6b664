"""Migrations upgrade what an older release stored, so that only file readers know old formats."""
