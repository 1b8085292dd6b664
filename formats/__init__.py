"""Reading and writing files, and the errors for bad input."""
