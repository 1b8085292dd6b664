"""What a seat sees, as arrays of zeros and ones, and the way back to a position."""
