"""This package holds the shipped configs, as YAML files."""
