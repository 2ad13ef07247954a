"""Schedules: reminders, tidy-ups and backups at set times. A schedule never runs a command."""
