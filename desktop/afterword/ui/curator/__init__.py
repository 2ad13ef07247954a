"""The window's part in model curators: their settings, consent to sending, and the way out of a failure."""
