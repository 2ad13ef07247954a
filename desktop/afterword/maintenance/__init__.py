"""Looking after an installation: setting it up, backing it up, checking it and taking it out."""
