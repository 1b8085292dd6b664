"""What is printed: the sheet model, reading it as people type it, and the shipped sheets."""
