"""Migrations upgrade data that an older release stored, so that only the file readers know about old formats."""
