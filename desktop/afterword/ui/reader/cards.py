"""One message, or one part of a long one, as it is drawn."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QFontDatabase,
    QIcon,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPixmap,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
    QTextTable,
    QWheelEvent,
)
from PySide6.QtWidgets import QLayout, QPushButton, QTextBrowser, QTextEdit, QWidget

from afterword.conversations.marks import Marker, Span
from afterword.conversations.turns import Turn
from afterword.domain.attachments import Attachment
from afterword.domain.messages import ActionKind, Role
from afterword.privacy.causes import Cause
from afterword.text.display import counted, file_size, one_line, shorten
from afterword.ui.parts import colours
from afterword.ui.parts.commands import button
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import GAP, PADDING, STRETCH, TIGHT, column, row, see_through
from afterword.ui.parts.text import Label, day_and_time, dotted, literal, tooltip
from afterword.ui.reader.markup import Alignment, Block, is_web_address, part_count, part_markdown, part_span, to_html

PICTURE = QSize(300, 180)

_NAME_WIDTH = 200
_MOST_NOTES = 6
_MOST_MARKS = 200
_MOST_ACTIONS = 30
_ACTIONS = {ActionKind.EDIT: ("edited", "file"), ActionKind.COMMAND: ("ran", "command")}
_STATES = {"kept": "Remembered", "replaced": "Replaced since", "waiting": "Waits in the inbox", "rejected": "Rejected"}
REASONS = {
    Cause.BY_HAND: "you hid it, or words that it repeats",
    Cause.UNAPPROVED: "it says what a waiting or rejected proposal says",
    Cause.PRIVATE: "it says what a private memory says",
    Cause.EDITED: "it holds a detail that you edited out of a memory",
    Cause.LIFE_FACT: "it tells of your life, and you have not approved that",
    Cause.FOLLOW_UP: "it may follow up something of your life that you have not approved",
    Cause.REQUEST: "a request to forget covers it",
    Cause.FORGOTTEN: "it may repeat something that you forgot, or said in private",
    Cause.NEVER_STORED: "it may repeat what you said in private",
}


class Body(QTextBrowser):
    """Text that is as tall as it needs to be. It loads nothing, and follows no link by itself."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        see_through(self)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLineWrapMode(QTextEdit.LineWrapMode.FixedPixelWidth)  # it is measured before it has its size
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance("n"))
        self.document().setDocumentMargin(0)
        self.anchorClicked.connect(self._follow)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        return b""  # with None, Qt would try the file itself

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.textInteractionFlags() & Qt.TextInteractionFlag.TextSelectableByKeyboard:
            super().keyPressEvent(event)
        else:
            event.ignore()

    def begin_selecting(self) -> None:
        """With the keys."""
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setFocus()

    def end_selecting(self) -> None:
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)

    def fit(self, width: int) -> None:
        self.setLineWrapColumnOrWidth(width)
        self.setFixedSize(width, math.ceil(self.document().size().height()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Qt selects a link that is clicked, and the next command would then act on its words alone."""
        was_dragged = self.textCursor().hasSelection()
        super().mouseReleaseEvent(event)
        if not was_dragged:
            self.setTextCursor(self.cursorForPosition(event.position().toPoint()))

    def _follow(self, address: QUrl) -> None:
        if is_web_address(bytes(address.toEncoded().data()).decode()):
            QDesktopServices.openUrl(address)


class TurnCard(QWidget):
    pressed = Signal()
    attachment_clicked = Signal(Attachment)

    def __init__(
        self, parent: QWidget, turn: Turn, part: int, blocks: Sequence[Block], agent: str, *, headed: bool, notes: bool
    ) -> None:
        super().__init__(parent)
        message = turn.message
        self.turn = turn
        self.span = start, end = part_span(message.text, part)
        self.is_current = False
        self.is_headed = headed
        self._is_last = part == part_count(len(message.text)) - 1
        self._pictures: dict[str, QPushButton] = {}
        self._width = self._height = 0
        self.marked: list[Span] = []
        self.body = Body()
        self.body.document().setDefaultStyleSheet(_style(self.palette()))
        markdown, self._repeats_heading = part_markdown(message.text, part, blocks)
        self.body.setHtml(to_html(markdown, typed=message.role is Role.USER))
        self.body.viewport().installEventFilter(self)
        who = message.speaker or ("You" if message.role is Role.USER else agent)
        self.body.setAccessibleName(who)
        margins = (PADDING, 12 if headed else 2, PADDING, 10 if self._is_last else TIGHT)
        self.setLayout(layout := column(spacing=TIGHT + 2, margins=margins))
        if headed:
            when = "" if message.said_at is None else day_and_time(message.said_at)
            about = Label(dotted("Picked from its options" * message.picked, when), muted=True, scale=0.92, wrap=False)
            layout.addLayout(row(Label(shorten(who, 40), bold=True, wrap=False), STRETCH, about))
        layout.addWidget(self.body)
        self.body.setVisible(start < end)
        if self._is_last:
            for attachment in turn.attachments:
                layout.addLayout(row(self._attachment(attachment), STRETCH))
        self._hidden = [(span, cause) for span, cause in turn.hidden if notes and span[0] < end and start < span[1]]
        for note in self._notes() if notes else ():
            layout.addLayout(note)

    @cached_property
    def _alignment(self) -> Alignment:
        start, end = self.span
        tables = [frame for frame in self.body.document().rootFrame().childFrames() if isinstance(frame, QTextTable)]
        added = 0
        if self._repeats_heading and tables:
            added = tables[0].cellAt(0, tables[0].columns() - 1).lastCursorPosition().position()
        return Alignment(self.turn.message.text[start:end], self.body.toPlainText(), start, added)

    @property
    def selection(self) -> Span | None:
        """In the message as it was written."""
        cursor = self.body.textCursor()
        chosen = cursor.selectionStart(), cursor.selectionEnd()
        return self._alignment.in_source(chosen) if cursor.hasSelection() else None

    def fit(self, width: int) -> int:
        """Returns its height."""
        if width != self._width and (layout := self.layout()):
            self._width = width
            self.body.fit(width - 2 * PADDING)
            layout.invalidate()
            self._height = layout.heightForWidth(width) if layout.hasHeightForWidth() else layout.sizeHint().height()
            self.resize(width, self._height)
            layout.activate()
        return self._height

    def mark(self, marker: Marker | None) -> None:
        """Marks what matches, and shades what agents cannot see."""
        start, end = self.span
        found = marker(self.turn.message.text[start:end]) if marker else []
        self.marked = [(start + first, start + last) for first, last in found[:_MOST_MARKS]]
        match, hidden = QTextCharFormat(), QTextCharFormat()
        match.setBackground(colours.match(self.palette()))
        hidden.setForeground(colours.muted(self.palette()))
        hidden.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
        hidden.setUnderlineColor(colours.muted(self.palette()))
        looks = [*((span, hidden) for span, _ in self._hidden), *((span, match) for span in self.marked)]
        selections = []
        for span, look in looks:
            if shown := self._alignment.in_shown(span):
                selection: Any = QTextEdit.ExtraSelection()
                selection.cursor, selection.format = self._cursor(*shown), look
                selections.append(selection)
        self.body.setExtraSelections(selections)

    def top_of(self, position: int) -> int:
        """Of the line that shows this place in the message."""
        shown = self._alignment.in_shown((position, self.span[1])) if position > self.span[0] else None
        return self.body.y() + self.body.cursorRect(self._cursor(shown[0], shown[0])).top() if shown else 0

    def show_pictures(self, pictures: Mapping[str, QPixmap]) -> None:
        for sha256 in self._pictures.keys() & pictures.keys():
            made = self._pictures.pop(sha256)
            if picture := pictures[sha256]:
                size = picture.deviceIndependentSize().toSize()
                made.setText("")
                made.setIcon(QIcon(picture))
                made.setIconSize(size)
                made.setFixedSize(size + QSize(GAP, GAP))
                for inner in self.findChildren(QLayout):
                    inner.invalidate()  # its row would keep the height of the button's text
                self._width = 0

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self.pressed.emit()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        base, accent = palette.base().color(), colours.accent(palette)
        view = (self.parent() or self).parent()
        focused = isinstance(view, QWidget) and view.isAncestorOf(self.window().focusWidget() or self.window())
        with QPainter(self) as painter:
            if self.turn.message.role is Role.USER:
                painter.fillRect(self.rect(), colours.mix(base, accent, 0.07))
            if self.is_headed and self.y() != 0:
                painter.fillRect(0, 0, self.width(), 1, colours.mix(base, palette.text().color(), 0.09))
            if self.is_current:
                painter.fillRect(0, 0, 3, self.height(), accent if focused else colours.mix(base, accent, 0.5))

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.body.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _attachment(self, attachment: Attachment) -> QPushButton:
        name = self.fontMetrics().elidedText(one_line(attachment.name), Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        text = literal(dotted(name, file_size(attachment.size)))
        made = button(text, lambda: self.attachment_clicked.emit(attachment), attachment.name)
        made.setToolTip(tooltip(attachment.name))
        self._pictures[attachment.sha256] = made
        return made

    def _notes(self) -> Sequence[QLayout]:
        causes = dict.fromkeys(cause for _, cause in self._hidden)
        notes = [_note("hidden", f"Hidden from agents: {REASONS[cause]}.") for cause in causes]
        learned = self.turn.learned if self._is_last else ()
        for one in learned[:_MOST_NOTES]:
            icon = "memories" if one.memory_id else "inbox"
            notes.append(_note(icon, f"{_STATES[one.state]}: {shorten(one.text, 300)}", muted=one.state != "kept"))
        if more := learned[_MOST_NOTES:]:
            notes.append(_note("memories", f"And {counted(len(more), 'other')}"))
        for kind, (verb, noun) in _ACTIONS.items() if self._is_last else ():
            if done := list(dict.fromkeys(text for own, text in self.turn.actions if own is kind)):
                listed = "\n".join(shorten(text, 160) for text in done[:_MOST_ACTIONS])
                told = f"In reply it {verb} {counted(len(done), noun)}: {shorten(', '.join(done[:3]), 90)}"
                notes.append(_note("agents", told, tip=listed))
        return notes


def _note(icon: str, text: str, *, muted: bool = True, tip: str = "") -> QLayout:
    label = Label(text, muted=muted, scale=0.92, toolTip=tooltip(tip))
    return row(column(Glyph(icon, 16), STRETCH, spacing=0), label, spacing=TIGHT + 2, grow=label)


def _style(palette: QPalette) -> str:
    def shade(share: float) -> str:
        ink = QColor(palette.text().color())
        ink.setAlphaF(share)
        return ink.name(QColor.NameFormat.HexArgb)

    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return f"""
        p {{ margin: 6px 0 }}
        h1, h2, h3, h4, h5, h6 {{ margin: 10px 0 4px; font-weight: 600; font-size: medium }}
        h1, h2 {{ font-size: large }}
        ul, ol {{ margin: 4px 0 4px 22px; -qt-list-indent: 0 }}
        li {{ margin: 2px 0 }}
        a[href] {{ color: {colours.link(palette).name()} }}
        blockquote {{ margin: 4px 0 4px 14px; font-style: italic; color: {colours.muted(palette).name()} }}
        code, pre {{ font-family: "{fixed}", monospace }}
        code {{ background-color: {shade(0.07)} }}
        pre {{ margin: 0; white-space: pre-wrap }}
        hr {{ background-color: {colours.hairline(palette).name()} }}
        table {{ margin: 4px 0 }}
        table.code {{ background-color: {shade(0.06)} }}
        table.grid {{ border-collapse: collapse }}
        table.grid td, table.grid th {{ border: 1px solid {colours.hairline(palette).name()} }}
        th {{ text-align: left; font-weight: 600 }}"""
