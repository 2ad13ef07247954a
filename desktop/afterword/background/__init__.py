"""What the running app does by itself, with no Qt in it."""
