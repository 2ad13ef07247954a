"""What a sentence says about itself: its category, subject, topic, slots and dates. Nothing here rewords it.

`statements_of` is for a sentence as the person typed it, which may hold several facts: "Marek does the design reviews,
hes out til jan 6" gives a role that lasts and an absence that ends. Pass the whole message as `context`.
`statement_of` is for text that must stay one statement, such as a model's. `describe` leaves the text exactly as it is.
"""

from afterword.learning.statements.describing import describe, statement_of, statements_of
from afterword.learning.statements.vocabulary import classes_in

__all__ = ["classes_in", "describe", "statement_of", "statements_of"]
