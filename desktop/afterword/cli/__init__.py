"""The command line. A command parses, calls a service and reports."""
