"""Making summaries and daily logs, from the passages of the archive and nothing else."""
