"""Wiring Afterword into the settings of the agents that we know."""
