"""This package defines, reads, writes and generates sheets, and holds the shipped ones."""
