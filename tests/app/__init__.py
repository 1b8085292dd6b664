"""These tests cover the command line and the browser game."""
