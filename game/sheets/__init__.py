"""Define, read, write and generate sheets. The shipped sheets are here too."""
