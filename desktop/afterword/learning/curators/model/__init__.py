"""The curator that asks a language model, and checks each entry of the answer against the conversation."""
