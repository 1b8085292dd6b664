"""Agents that look ahead with the rules."""
