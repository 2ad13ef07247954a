"""What agents talk to: the MCP server, hooks, the mailbox, and the set-up of each."""
