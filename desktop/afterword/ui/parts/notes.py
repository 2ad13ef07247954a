"""What a page says besides its content: banners, empty states and progress."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QLayout, QProgressBar, QStyle, QWidget

from afterword.domain.progress import Progress
from afterword.ui.parts import colours
from afterword.ui.parts.commands import Offer, button
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import GAP, MARGIN, PADDING, STRETCH, TIGHT, Card, Part, column, row
from afterword.ui.parts.rows import Rows
from afterword.ui.parts.text import Advice, Label, literal, styled

Activity = tuple[str, int, int | None]  # what a `Progress` is called with

_READING_WIDTH = 52  # in letters
_BAR_STEPS = 1000  # a count of bytes would overflow the bar's 32 bits


class Note(NamedTuple):
    """What a banner says, and its buttons."""

    title: str
    detail: str
    offers: Sequence[Offer] = ()
    is_problem: bool = False


class _Banner(Card):
    def __init__(self, note: Note) -> None:
        self._note = note
        self._title, self._detail = Advice(note.title, bold=True, selectable=True), Advice(selectable=True)
        words = column(self._title, self._detail, spacing=2)
        glyph = Glyph("warning" if note.is_problem else "info", 20, danger=note.is_problem)
        buttons = (button(text, partial(self._take, text)) for text, _ in note.offers)
        super().__init__(row(glyph, words, *buttons, spacing=12, grow=words), padding=12)

    def follow(self, note: Note) -> None:
        self._note = note
        self._detail.show_text(note.detail)
        self.setAccessibleName(f"{self._title.text()} {self._detail.text()}")

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        base = self.palette().base().color()
        ink = (colours.danger if self._note.is_problem else colours.accent)(self.palette())
        return colours.mix(base, ink, 0.08), colours.mix(base, ink, 0.4)

    def _take(self, offer: str) -> None:
        dict(self._note.offers)[offer]()


class Banners(Rows[_Banner]):
    """A tinted strip for each note."""

    def __init__(self, spacing: int = GAP) -> None:
        super().__init__(_Banner, spacing)

    def show_notes(self, *notes: Note | None) -> None:
        shown = {(place, note.title, *dict(note.offers)): note for place, note in enumerate(notes) if note}
        for banner, note in zip(self.arrange(shown), shown.values(), strict=True):
            banner.follow(note)


class EmptyState(QWidget):
    """Says why there is nothing here, and offers the next step."""

    def __init__(self, icon: str, title: str = "", detail: str = "", offer: Offer | None = None) -> None:
        super().__init__()
        width = self.fontMetrics().horizontalAdvance("n") * _READING_WIDTH
        centred = partial(Advice, alignment=Qt.AlignmentFlag.AlignCenter, maximumWidth=width)
        self.title, self.detail = centred(bold=True, scale=1.2), centred(muted=True)
        self.button = button("", lambda: self._run())
        glyph, offered = (row(STRETCH, part, STRETCH) for part in (Glyph(icon, 44), self.button))
        words = row(STRETCH, column(self.title, self.detail), STRETCH, grow=(1, 20, 1))
        margins = (MARGIN, MARGIN, MARGIN, 2 * MARGIN)
        self.setLayout(column(STRETCH, glyph, words, offered, STRETCH, spacing=GAP + TIGHT, margins=margins))
        self.explain(title, detail, offer)

    def explain(self, title: str, detail: str, offer: Offer | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        text, self._run = offer or ("", lambda: None)
        self.button.setText(text)
        self.button.setVisible(offer is not None)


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
        if self._works:
            label, done, total = list(self._works.values())[-1]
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


def check_box(text: str, checked: bool = False, **qt: Any) -> QCheckBox:
    box = QCheckBox(literal(text), **qt)
    box.setChecked(checked)
    return box


def indent_of(box: QAbstractButton) -> int:
    """Where its text begins, for a note under it."""
    metrics = (QStyle.PixelMetric.PM_IndicatorWidth, QStyle.PixelMetric.PM_CheckBoxLabelSpacing)
    return sum(box.style().pixelMetric(metric) for metric in metrics)


def noted(box: QAbstractButton, text: str) -> QLayout:
    """A check box or radio button, with a line under it that explains it."""
    box.setAccessibleDescription(text)
    return column(box, Advice(text, muted=True, indent=indent_of(box)), spacing=2)


def setting_row(title: str, note: Label | str, *fields: Part) -> QLayout:
    """A setting's name above a smaller note, with its fields beside them."""
    note = Label(note, muted=True) if isinstance(note, str) else note
    note.setFont(styled(note.font(), scale=0.92))
    words = column(STRETCH, column(Advice(title), note, spacing=2), STRETCH, spacing=0)
    return row(words, *fields, spacing=PADDING, grow=words)


def announce(widget: QWidget, text: str) -> None:
    """Have a screen reader say it."""
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
