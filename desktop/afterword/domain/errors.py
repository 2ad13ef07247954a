"""Errors that a person may see. Each says what failed and what to do about it."""


class AfterwordError(Exception):
    """An expected failure. Anything else that is raised is a bug."""

    def __init__(self, title: str, action: str = "") -> None:
        super().__init__(title, action)
        self.title = title
        self.action = action

    def __str__(self) -> str:
        return f"{self.title} {self.action}".strip()


class UsageError(AfterwordError):
    """The request itself is wrong. Commands exit with 2."""


class NotFoundError(AfterwordError):
    """An id or a name stands for nothing."""


class SettingsError(AfterwordError):
    """The settings file cannot be read, or holds a value that is not allowed."""


class StorageError(AfterwordError):
    """The disk or the database refused. Nothing was half written."""


class DiskFullError(StorageError):
    """One cause, whatever work it stops."""


class LearningError(AfterwordError):
    """A curator could not do its work. Errors with equal titles are one cause, reported once."""

    def __init__(self, title: str, action: str = "", *, temporary: bool = True) -> None:
        super().__init__(title, action)
        self.temporary = temporary
