"""Small widgets and helpers that the pages share."""
