"""The operating system: paths, settings, locks, sockets, child processes, logging."""
