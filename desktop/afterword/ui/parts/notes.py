"""What a page says besides its content: banners, empty states and progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QLayout, QProgressBar, QPushButton, QWidget

from afterword.domain.progress import Progress
from afterword.ui.parts import colours
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import GAP, MARGIN, PADDING, STRETCH, TIGHT, Card, Part, button, column, indent_of, row
from afterword.ui.parts.text import Advice, Label, literal, styled

# The text of a button, and what it does.
Offer = tuple[str, Callable[[], object]]
Activity = tuple[str, int, int | None]  # what a `Progress` is called with

_READING_WIDTH = 52  # in letters
_BAR_STEPS = 1000  # a count of bytes would overflow the bar's 32 bits


class Banner(Card):
    """A tinted strip with a title, a line of advice and perhaps some buttons."""

    def __init__(self, title: str, detail: str = "", *offers: Offer, problem: bool = False) -> None:
        self.title = Advice(title, bold=True, selectable=True)
        self.detail = Advice(detail, selectable=True)
        self._ink = colours.danger if problem else colours.accent
        words = column(self.title, self.detail, spacing=2)
        glyph = Glyph("warning" if problem else "info", 20, danger=problem)
        super().__init__(row(glyph, words, *(button(*offer) for offer in offers), spacing=12, grow=words), padding=12)
        self.detail.setVisible(bool(detail))
        self.setAccessibleName(f"{self.title.text()} {self.detail.text()}")

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        base, ink = self.palette().base().color(), self._ink(self.palette())
        return colours.mix(base, ink, 0.08), colours.mix(base, ink, 0.4)


class EmptyState(QWidget):
    """Says why there is nothing here, and offers the next step."""

    def __init__(self, icon: str, title: str = "", detail: str = "", offer: Offer | None = None) -> None:
        super().__init__()
        self.title = Advice(bold=True, scale=1.2)
        self.detail = Advice(muted=True)
        self.button: QPushButton = button("", self._on_clicked)
        for label in (self.title, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            label.setMaximumWidth(self.fontMetrics().horizontalAdvance("n") * _READING_WIDTH)
        glyph, offered = (row(STRETCH, part, STRETCH) for part in (Glyph(icon, 44), self.button))
        words = row(STRETCH, column(self.title, self.detail), STRETCH, grow=(1, 20, 1))
        margins = (MARGIN, MARGIN, MARGIN, 2 * MARGIN)
        self.setLayout(column(STRETCH, glyph, words, offered, STRETCH, spacing=GAP + TIGHT, margins=margins))
        self.explain(title, detail, offer)

    def explain(self, title: str, detail: str, offer: Offer | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        self._offer = offer
        self.button.setText(offer[0] if offer else "")
        self.button.setVisible(offer is not None)

    def _on_clicked(self) -> None:
        if self._offer:
            self._offer[1]()


class ProgressLine(QWidget):
    """A labelled bar, which shows only while there is work. Of several at once, it shows the one begun last."""

    def __init__(self, *beside: QWidget) -> None:
        super().__init__(visible=False)
        self._works: dict[object, Activity] = {}
        self.label = Label(muted=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(GAP)
        self.bar.setAccessibleName("Progress")
        both = column(self.label, self.bar, spacing=TIGHT)
        self.setLayout(row(both, *beside, spacing=12, grow=both))

    def follow(self, activity: Activity | None, work: object = None) -> None:
        """How far a work is, or None once it has ended. Work that goes on by itself needs no name."""
        if activity:
            self._works[work] = activity
        else:
            self._works.pop(work, None)
        for label, done, total in list(self._works.values())[-1:]:
            self.label.setText(label)
            self.bar.setMaximum(_BAR_STEPS if total else 0)
            self.bar.setValue(_BAR_STEPS * min(done, total) // total if total else 0)
        self.setVisible(bool(self._works))

    @contextmanager
    def showing(self, label: str) -> Iterator[Progress]:
        def report(label: str, done: int, total: int | None) -> None:
            if report in self._works:  # a thread may report after the end
                self.follow((label, done, total), report)

        self.follow((label, 0, None), report)
        try:
            yield report
        finally:
            self.follow(None, report)


def check_box(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(literal(text))
    box.setChecked(checked)
    return box


def noted(box: QAbstractButton, text: str) -> QLayout:
    """A check box or radio button, with a line under it that explains it."""
    note = Advice(text, muted=True)
    note.setIndent(indent_of(box))
    box.setAccessibleDescription(text)
    return column(box, note, spacing=2)


def setting_row(title: str, note: Label, *fields: Part) -> QLayout:
    """A setting's name above a smaller note, with its fields beside them."""
    note.setFont(styled(note.font(), scale=0.92))
    words = column(Advice(title), note, spacing=2)
    return row(words, *fields, spacing=PADDING, grow=words)


def announce(widget: QWidget, text: str) -> None:
    """Have a screen reader say it."""
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
