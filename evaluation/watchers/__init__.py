"""Watchers: callbacks that get each move of a match, to measure or record the games."""
