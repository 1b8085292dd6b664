"""Show games and sheets as text, as pictures, and in a window."""
