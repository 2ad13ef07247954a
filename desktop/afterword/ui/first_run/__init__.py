"""The first run: a wizard that asks what to read and who gets memory."""
