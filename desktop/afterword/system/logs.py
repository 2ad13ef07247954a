"""The log file. It names ids, paths and causes, and never holds conversation text."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from afterword.system.files import private_folder, touch_private
from afterword.system.paths import Home


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        touch_private(Path(self.baseFilename))
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A full disk is reported by the work that it stops, not by a traceback from the logger."""

    def close(self) -> None:
        try:
            super().close()
        except OSError:
            self.stream = None


def log_file(home: Home) -> Path:
    return home.logs / "afterword.log"


@contextmanager
def logging_to(home: Home) -> Iterator[None]:
    private_folder(home.logs)
    handler = _PrivateLog(log_file(home), maxBytes=1_000_000, backupCount=2, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))
    logger = logging.getLogger("afterword")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()


def log_bug(logger: logging.Logger, doing: str, error: BaseException) -> None:
    """Log where it happened but not its message, which may quote what the person said."""
    logger.error("%s: %s\n%s", doing, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
