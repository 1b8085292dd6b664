"""Reading and writing files, and the errors that point into them. Nothing here knows the game."""
