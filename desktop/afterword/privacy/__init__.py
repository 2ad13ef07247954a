"""What is hidden from agents, and what is erased. Every reader and every cause goes through here."""
