"""The size of text, for budgets."""

BYTES_PER_TOKEN = 4


def count_tokens(text: str) -> int:
    """The unit of every budget: four UTF-8 bytes, rounded up."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)
