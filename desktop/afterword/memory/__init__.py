"""What is kept and how it is found: memories, the archive, search, recall."""
