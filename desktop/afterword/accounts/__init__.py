"""Context Use accounts: sign-in, the outbox, and reading back."""
