"""Text on the screen. Qt guesses at HTML and reads ampersands as shortcuts, so people's text goes through here."""

import html
import re
from datetime import date
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QLabel

from afterword.domain.time import DAY, Moment, local_day, now, to_local
from afterword.ui.parts import colours

_NARROWEST = 120
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")  # in any locale


class Label(QLabel):
    """Plain text, which wraps unless told not to."""

    def __init__(
        self,
        text: str = "",
        *,
        muted: bool = False,
        danger: bool = False,
        bold: bool = False,
        scale: float = 1,
        wrap: bool = True,
        selectable: bool = False,
        **qt: Any,
    ) -> None:
        self._ink = colours.danger if danger else colours.muted if muted else None
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, **qt)
        if text:  # or it would take the place of a picture
            self.setText(text)
        if bold or scale != 1:
            self.setFont(styled(self.font(), bold=bold, scale=scale))
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        if self._ink:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
            self._follow_palette()

    def show_text(self, text: str) -> None:
        """It takes no room while it has none. Call it only once it has a parent."""
        self.setText(text)
        self.setVisible(bool(text))

    def minimumSizeHint(self) -> QSize:
        """One long word, such as a path, must not widen the window."""
        size = super().minimumSizeHint()
        return QSize(min(size.width(), _NARROWEST), size.height()) if self.wordWrap() else size

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._follow_palette()

    def _follow_palette(self) -> None:
        if self._ink and (ink := self._ink(self.palette())) != self.palette().placeholderText().color():
            own = QPalette()
            own.setColor(QPalette.ColorRole.PlaceholderText, ink)
            self.setPalette(own)


class Advice(Label):
    """Our own words, which a terminal may show too."""

    def setText(self, text: str) -> None:
        super().setText(without_backticks(text))


def without_backticks(text: str) -> str:
    """Errors put a command between backticks."""
    return re.sub(r"`([^`\n]+)`", r"“\1”", text)


def styled(font: QFont, *, bold: bool = False, scale: float = 1) -> QFont:
    font = QFont(font)
    if bold:
        font.setWeight(QFont.Weight.DemiBold)
    if font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * scale)
    return font


def literal(text: str) -> str:
    """For a button, a tab or a menu entry."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def day(moment: Moment | None) -> str:
    if moment is None:
        return "Undated"
    then, today = local_day(moment), local_day(now())
    return {0: "Today", 1: "Yesterday"}.get((today - then).days) or f"{day_of_month(then)} {then.year}"


def day_of_month(when: date) -> str:
    return f"{when.day} {month(when)}"


def month(when: date) -> str:
    return _MONTHS[when.month - 1]


def coming_time(moment: Moment) -> str:
    """With its day only if the clock will show that time sooner."""
    clock = to_local(moment)
    return f"{clock:%H:%M}" if moment - now() <= DAY else f"{day_of_month(clock)}, {clock:%H:%M}"


def day_and_time(moment: Moment) -> str:
    return f"{day(moment)}, {to_local(moment):%H:%M}"


def short_path(path: Path | str) -> str:
    folder = Path(path)
    return str("~" / folder.relative_to(Path.home())) if folder.is_relative_to(Path.home()) else str(path)


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
