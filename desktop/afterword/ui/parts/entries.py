"""One row of a list, and how it is drawn."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractItemModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionButton, QStyleOptionViewItem, QWidget

from afterword.text.display import shorten
from afterword.ui.parts import colours, icons
from afterword.ui.parts.layout import PADDING, RADIUS
from afterword.ui.parts.text import dotted, styled

Index = QModelIndex | QPersistentModelIndex

THUMBNAIL = QSize(64, 48)

_State = QStyle.StateFlag
_INSET = 10
_LINE_GAP = 3
_TICK = 18
_LONGEST = 2400
_TWO_COLUMNS = 680  # the least width with room for a quote beside its title
_QUOTE_LINES = 8
_DATE = re.compile(r"\d+ \w{3} \d{4}")
_WRAPPING = QTextOption()
_WRAPPING.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)


@dataclass(frozen=True, slots=True)
class ListEntry:
    """All its text is plain. Equal entries look the same and stand for the same thing."""

    key: str
    title: str
    detail: str = ""  # quieter, under the title
    warning: str = ""  # in the colour of danger, under the title
    note: str = ""  # under the title, as dark as that
    quote: str = ""  # beside the title, or under it in a narrow list. It keeps its line breaks
    quote_detail: str = ""
    corner: str = ""  # quiet and short, at the right
    heading: bool = False
    tickable: bool = False
    picture: str = ""  # its key in the list's `pictures`. Until that has one, a file's icon stands in
    marked: tuple[str, ...] = ()  # words of the title that a search found
    lines: int = 3  # the most that the title and the quote take
    parts: tuple[tuple[str, str], ...] = ()  # labels and their words, which are drawn in place of the title
    value: Any = field(default=None, hash=False)

    @property
    def spoken(self) -> str:
        parts = (self.title, self.warning, self.note, self.detail, self.quote, self.quote_detail, self.corner)
        return ". ".join(shorten(part, _LONGEST) for part in parts if part)


class _Line(NamedTuple):
    at: QPoint  # of its baseline
    text: str
    font: QFont
    ink: str


class _Plan(NamedTuple):
    height: int
    lines: list[_Line]
    tick: QRect | None
    picture: QRect | None
    rule: QRect | None  # down the side of the quote


class EntryDelegate(QStyledItemDelegate):
    def __init__(self, view: Any) -> None:
        """`view` is an `EntryList`."""
        super().__init__(view)
        self._view = view
        # By width and font. Two are kept, since a list is laid out both with and without its scroll bar.
        self._heights: dict[tuple[int, str], dict[ListEntry, int]] = {}

    def forget_all_but(self, entries: list[ListEntry]) -> None:
        for shape, known in self._heights.items():
            if len(known) > 2 * len(entries):
                self._heights[shape] = {entry: known[entry] for entry in entries if entry in known}

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if editor := self._view.indexWidget(index):
            width = self._view.viewport().width()
            return QSize(width, max(editor.heightForWidth(width), editor.minimumSizeHint().height()))
        return self.size_of(self._view.entries[index.row()], option.font)

    def size_of(self, entry: ListEntry, font: QFont) -> QSize:
        width = self._view.viewport().width()
        if (known := self._heights.get(shape := (width, font.key()))) is None:
            known = {}
            self._heights = dict([*self._heights.items(), (shape, known)][-2:])
        if (height := known.get(entry)) is None:
            height = known[entry] = _plan(entry, font, width).height
        return QSize(width, height)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, palette = self._view.entries[index.row()], option.palette
        plan = _plan(entry, option.font, option.rect.width())
        inks = {"plain": palette.text().color(), "muted": colours.muted(palette), "danger": colours.danger(palette)}
        painter.save()
        painter.translate(option.rect.topLeft())
        painter.setClipRect(0, 0, option.rect.width(), option.rect.height())
        corners = QPainterPath()  # those of the panel around the list
        corners.addRoundedRect(self._view.rect().translated(-option.rect.topLeft()), RADIUS - 1, RADIUS - 1)
        painter.save()
        painter.setClipPath(corners, Qt.ClipOperation.IntersectClip)
        self._paint_ground(painter, option, entry)
        painter.restore()
        for line in plan.lines:
            painter.setFont(line.font)
            if entry.marked and line.ink == "plain":
                _paint_marks(painter, line, entry.marked, colours.match(palette))
            painter.setPen(inks[line.ink])
            painter.drawText(line.at, line.text)
        if plan.rule:
            painter.fillRect(plan.rule, colours.mix(palette.base().color(), inks["plain"], 0.22))
        if plan.picture:
            self._paint_picture(painter, plan.picture, entry, inks["muted"])
        if plan.tick:
            box = QStyleOptionButton()
            box.rect, box.palette = plan.tick, palette
            box.state = _State.State_Enabled | (_State.State_On if entry.key in self._view.ticks else _State.State_Off)
            self._view.style().drawControl(QStyle.ControlElement.CE_CheckBox, box, painter, self._view)
        painter.restore()

    def editorEvent(self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: Index) -> bool:
        if (entry := self._view.entries[index.row()]).tickable and isinstance(event, QMouseEvent):
            tick = _plan(entry, option.font, option.rect.width()).tick
            if not tick or not tick.adjusted(-8, -8, 8, 8).contains(event.position().toPoint() - option.rect.topLeft()):
                return False
            if event.type() == QEvent.Type.MouseButtonRelease:
                model.setData(index, None, Qt.ItemDataRole.CheckStateRole)
            return event.type() != QEvent.Type.MouseButtonPress
        return super().editorEvent(event, model, option, index)

    def _paint_ground(self, painter: QPainter, option: QStyleOptionViewItem, entry: ListEntry) -> None:
        palette, width, height = option.palette, option.rect.width(), option.rect.height()
        base, accent = palette.base().color(), colours.accent(palette)
        if option.state & _State.State_Selected:
            focused = self._view.hasFocus()
            painter.fillRect(0, 0, width, height, colours.mix(base, accent, 0.18 if focused else 0.11))
            painter.fillRect(0, 0, 3, height, accent if focused else colours.mix(base, accent, 0.5))
        elif entry.heading:
            painter.fillRect(0, 0, width, height, colours.mix(base, palette.text().color(), 0.035))
        if option.state & _State.State_HasFocus and not option.state & _State.State_Selected:
            painter.fillRect(0, 0, 3, height, colours.muted(palette))
        painter.fillRect(0, height - 1, width, 1, colours.mix(base, palette.text().color(), 0.09))

    def _paint_picture(self, painter: QPainter, room: QRect, entry: ListEntry, ink: QColor) -> None:
        picture = self._view.pictures.get(entry.picture) or icons.pixmap("file", ink, 28, self._view.devicePixelRatio())
        size = picture.deviceIndependentSize().toSize()
        place = QRect(QPoint(), size.scaled(size.boundedTo(room.size()), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(room.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(place, picture)
        painter.setPen(colours.hairline(self._view.palette()))
        painter.drawRect(room.adjusted(0, 0, -1, -1))


def _paint_marks(painter: QPainter, line: _Line, words: tuple[str, ...], colour: QColor) -> None:
    metrics = painter.fontMetrics()
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    for found in re.finditer(rf"(?<![A-Za-z0-9])(?:{either})", line.text):
        left, right = (line.at.x() + metrics.horizontalAdvance(line.text[:end]) for end in found.span())
        painter.fillRect(left - 1, line.at.y() - metrics.ascent(), right - left + 2, metrics.height(), colour)


def _plan(entry: ListEntry, font: QFont, width: int) -> _Plan:
    small = styled(font, scale=0.92)
    left, right, lines = PADDING, width - PADDING, list[_Line]()
    tick = picture = rule = None
    if entry.tickable:
        tick = QRect(left, _INSET + (THUMBNAIL.height() - _TICK) // 2, _TICK, _TICK)
        left += _TICK + _INSET
    if entry.picture:
        picture = QRect(QPoint(left, _INSET), THUMBNAIL)
        left += THUMBNAIL.width() + 12
    bottom = picture.bottom() + 1 if picture else 0
    if entry.corner:
        corner = QFontMetrics(small).elidedText(entry.corner, Qt.TextElideMode.ElideRight, width // 2)
        right -= QFontMetrics(small).horizontalAdvance(corner)
        lines.append(_Line(QPoint(right, _INSET + QFontMetrics(font).ascent()), corner, small, "muted"))
        right -= PADDING
    beside = bool(entry.quote) and width >= _TWO_COLUMNS
    if beside:
        middle = width // 2
        below = _quote(lines, entry, font, middle + 12, right, _INSET) + _LINE_GAP
        end = _stack(lines, [(entry.quote_detail, small, "muted", 1)], middle + 12, right, below)
        rule, bottom = QRect(middle, _INSET + 1, 2, end - _INSET - 1), max(bottom, end)
        right = middle - PADDING
    top = _parts(lines, entry, font, left, right, _INSET)
    title = "" if entry.parts else entry.title
    blocks = [
        (title, styled(font, bold=entry.heading), "plain", 1 if entry.heading else entry.lines),
        (entry.warning, small, "danger", 3),
        (entry.note, small, "plain", 6),
    ]
    top = _stack(lines, blocks, left, right, top) + _LINE_GAP
    if entry.quote and not beside:
        end = _quote(lines, entry, small, left + _INSET, right, top + 2)
        rule, top = QRect(left, top + 2, 2, end - top - 2), end + 2 * _LINE_GAP
    detail = entry.detail if beside else dotted(entry.detail, entry.quote_detail)
    bottom = max(bottom, _stack(lines, [(detail, small, "muted", 1 if picture else 3)], left, right, top))
    return _Plan(bottom + _INSET + 1, lines, tick, picture, rule)


def _parts(lines: list[_Line], entry: ListEntry, font: QFont, left: int, right: int, top: int) -> int:
    """Add its labelled parts, and return where the next line starts."""
    bold = styled(font, bold=True, scale=0.92)
    indent = max((QFontMetrics(bold).horizontalAdvance(label) for label, _ in entry.parts), default=0) + _INSET
    for label, words in entry.parts:
        lines.append(_Line(QPoint(left, top + QFontMetrics(font).ascent()), label, bold, "muted"))
        top = _stack(lines, [(words, font, "plain", entry.lines)], left + indent, right, top) + _LINE_GAP
    return top


def _quote(lines: list[_Line], entry: ListEntry, font: QFont, left: int, right: int, top: int) -> int:
    """Add its quote, line by line, and return where that ends."""
    end = len(lines) + min(entry.lines, _QUOTE_LINES)
    said = [line for line in entry.quote[:_LONGEST].splitlines() if line.strip()]
    while said and (room := end - len(lines)) > 0:
        line = said.pop(0)
        top = _stack(lines, [(f"{line} …" if said and room == 1 else line, font, "plain", room)], left, right, top)
    return top


def _stack(lines: list[_Line], blocks: list[tuple[str, QFont, str, int]], left: int, right: int, top: int) -> int:
    """Add the lines of these blocks, one under another, and return where they end."""
    for text, font, ink, most in blocks:
        if text:
            metrics = QFontMetrics(font)
            words = shorten(text[:_LONGEST], _LONGEST)
            if ink == "muted":
                words = _DATE.sub(lambda date: date[0].replace(" ", "\N{NO-BREAK SPACE}"), words)
            for line in _wrapped(words, font, max(40, right - left), most):
                lines.append(_Line(QPoint(left, top + metrics.ascent()), line, font, ink))
                top += metrics.lineSpacing()
            top += _LINE_GAP
    return top - _LINE_GAP


def _wrapped(text: str, font: QFont, width: int, most: int) -> list[str]:
    metrics = QFontMetrics(font)
    if metrics.horizontalAdvance(text) <= width:
        return [text]
    if most == 1:
        return [metrics.elidedText(text, Qt.TextElideMode.ElideRight, width + 1)]
    layout = QTextLayout(text, font)
    layout.setTextOption(_WRAPPING)
    layout.beginLayout()
    starts: list[int] = []
    while len(starts) < most and (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        starts.append(2 * line.textStart())
    layout.endLayout()
    units = text.encode("utf-16-le")  # Qt counts in these
    *whole, last = (units[a:b].decode("utf-16-le", "ignore") for a, b in zip(starts, [*starts[1:], None], strict=True))
    return [*whole, metrics.elidedText(last, Qt.TextElideMode.ElideRight, width + 1)]
