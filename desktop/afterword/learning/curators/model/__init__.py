"""The curator that asks a language model, and believes none of its answer until it is checked."""
