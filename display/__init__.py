"""Games and sheets for people to look at: as text, as pictures, and in a window."""
