"""The window's left side: the pages, what the app is doing, and the tray's actions."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from afterword.ui.actions import Actions
from afterword.ui.parts import colours, icons
from afterword.ui.parts.commands import button_for, menu_button
from afterword.ui.parts.layout import GAP, PADDING, Divider, column, draw_box, row, see_through
from afterword.ui.parts.text import Label, styled
from afterword.ui.sections import SECTIONS
from afterword.ui.shell import Shell
from afterword.ui.status import State

_Index = QModelIndex | QPersistentModelIndex
_COUNT = Qt.ItemDataRole.UserRole
_TROUBLED = Qt.ItemDataRole.UserRole + 1
_ICON = 18


class Sidebar(QWidget):
    def __init__(self, shell: Shell, actions: Actions) -> None:
        super().__init__()
        self._shell = shell
        self.pages = QListWidget()
        self.pages.setAccessibleName("Pages")
        see_through(self.pages)
        self.pages.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.pages.setItemDelegate(_PageDelegate(self.pages))
        for number, name in enumerate(SECTIONS):
            self.pages.addItem(name.title())
            self.pages.item(number).setToolTip(f"{name.title()} (Ctrl+{number + 1})")
        self.status = Label()
        self._glyph = icons.Glyph(shell.status.icon, _ICON)
        self.menu = QMenu(self)
        if not shell.demo:
            self.menu.addAction("Set up Afterwor&d…", shell.show_wizard)
        self.menu.addAction("&Import conversations", lambda: shell.show("imports"))
        actions.fill(self.menu)
        state = row(self._glyph, self.status, grow=self.status, margins=(GAP + 2, 0, 0, 0))
        buttons = row(button_for(actions.pause), menu_button("More", self.menu))
        self.setLayout(
            column(self.pages, Divider(), state, buttons, spacing=12, margins=(12, PADDING, 12, PADDING + 4))
        )
        self.setFixedWidth(max(204, self.fontMetrics().horizontalAdvance("n") * 26))
        shell.changed.connect(self._follow)
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.mix(palette.window().color(), palette.windowText().color(), 0.035))

    def _follow(self) -> None:
        shell = self._shell
        self.status.setText(shell.status.line)
        self._glyph.change(shell.status.icon, danger=shell.status.state is State.PROBLEM)
        for number, (name, pages) in enumerate(SECTIONS.items()):
            count = sum(map(shell.waiting_on, pages))
            troubled = any(problem.page in pages for problem in shell.problems)
            notes = [name.title(), f"{count:,} to review" if count else "", "has a problem" if troubled else ""]
            item = self.pages.item(number)
            item.setData(_COUNT, count)
            item.setData(_TROUBLED, troubled)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, ", ".join(filter(None, notes)))


class _PageDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, option.fontMetrics.height() + 20)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        palette, ratio = option.palette, painter.device().devicePixelRatio()
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        box = option.rect.adjusted(1, 1, -1, -1)
        ink = palette.windowText().color()
        painter.save()
        if chosen or option.state & QStyle.StateFlag.State_MouseOver:
            edge = colours.accent(palette) if option.state & QStyle.StateFlag.State_HasFocus else None
            draw_box(painter, box, colours.mix(palette.window().color(), ink, 0.13 if chosen else 0.07), edge)
        inside = box.adjusted(GAP + 1, 0, -GAP - 1, 0)
        top = inside.top() + (inside.height() - _ICON) // 2
        glyph = icons.pixmap(list(SECTIONS)[index.row()], ink if chosen else colours.muted(palette), _ICON, ratio)
        painter.drawPixmap(inside.left(), top, glyph)
        painter.setPen(ink)
        painter.setFont(styled(option.font, bold=chosen))
        painter.drawText(inside.adjusted(_ICON + GAP, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, index.data())
        if index.data(_TROUBLED):
            warning = icons.pixmap("warning", colours.danger(palette), _ICON, ratio)
            painter.drawPixmap(inside.right() - _ICON, top, warning)
            inside.adjust(0, 0, -_ICON - GAP, 0)
        if count := index.data(_COUNT):
            _draw_count(painter, option, inside, f"{count:,}")
        painter.restore()


def _draw_count(painter: QPainter, option: QStyleOptionViewItem, inside: QRect, text: str) -> None:
    painter.setFont(styled(option.font, bold=True, scale=0.85))
    height = painter.fontMetrics().height() + 2
    width = max(height, painter.fontMetrics().horizontalAdvance(text) + 12)
    pill = QRect(inside.right() - width, inside.top() + (inside.height() - height) // 2, width, height)
    draw_box(painter, pill, colours.accent(option.palette), None, height / 2)
    painter.setPen(option.palette.color(option.palette.ColorGroup.Active, option.palette.ColorRole.HighlightedText))
    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
