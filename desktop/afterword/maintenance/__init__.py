"""Looking after an installation: setting it up, checking it and taking it out."""
