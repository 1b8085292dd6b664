"""Environments in which the user plays one seat, and opponents play the others by themselves."""
