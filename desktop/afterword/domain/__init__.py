"""Plain values and errors. Imports nothing of ours but `text`."""
