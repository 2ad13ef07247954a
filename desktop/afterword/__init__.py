"""Afterword: one approved memory for all of a person's agents. These modules are internal."""

__version__ = "0.1.0"
