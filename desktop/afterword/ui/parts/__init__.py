"""Small widgets and helpers that the pages share. Keywords taken as `**qt` set Qt's properties and connect signals."""
