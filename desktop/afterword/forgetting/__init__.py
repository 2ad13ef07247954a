"""Taking things out for good, and keeping them out."""
