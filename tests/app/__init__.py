"""The command line and the browser game."""
