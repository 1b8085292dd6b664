"""Encode what a player sees as zeros and ones, and decode it again."""
