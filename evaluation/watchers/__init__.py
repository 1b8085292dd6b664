"""Watchers see each move of a match, and measure or record it."""
