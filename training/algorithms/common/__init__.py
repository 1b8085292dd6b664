"""This package holds the parts that several learners share."""
