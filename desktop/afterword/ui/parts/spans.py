"""Choosing how far back a source is read."""

from PySide6.QtWidgets import QComboBox

from afterword.capture.since import days_back, since_label
from afterword.domain.time import Moment, now

_DAYS = {"The last 30 days": 30, "The last 90 days": 90, "The last year": 365}
_EVERYTHING, _NOW = "Everything", "Only from now on"


class SpanBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("How far back")
        self.addItems([*_DAYS, _EVERYTHING, _NOW])
        self._kept: Moment | None = None

    @property
    def since(self) -> Moment | None:
        if (text := self.currentText()) in _DAYS:
            return days_back(_DAYS[text])
        return {_EVERYTHING: None, _NOW: now()}.get(text, self._kept)

    def start_at(self, since: Moment | None) -> None:
        self._kept = since
        if since is not None:
            self.insertItem(0, f"Since {since_label(since)}")
        self.setCurrentIndex(self.findText(_EVERYTHING) if since is None else 0)
