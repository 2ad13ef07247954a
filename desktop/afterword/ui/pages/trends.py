"""What was learned and what agents were given, over time."""

from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtWidgets import QStackedLayout

from afterword.domain.time import local_day, now
from afterword.memory.trends import TrendUnit, trend
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.parts.chart import Bar, BarChart
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.layout import GAP, Card, column, holding, row
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.text import Label, day_of_month, month

_SPANS = {
    (TrendUnit.DAY, 30): "Last 30 days",
    (TrendUnit.WEEK, 13): "Last 13 weeks",
    (TrendUnit.MONTH, 12): "Last 12 months",
}


class _Series(Card):
    """The two differ a hundredfold, so each has a chart and a scale of its own."""

    def __init__(self, title: str, worded: Callable[[int], str]) -> None:
        self._worded = worded
        self.chart = BarChart(title)
        self._total, self._reading = Label(muted=True, wrap=False), Label(wrap=False)
        heading = row(Label(title, bold=True, wrap=False), self._total, self._reading, spacing=12, grow=self._total)
        super().__init__(heading, self.chart, spacing=GAP, grow=self.chart)
        self.chart.pointed.connect(self._reading.setText)

    def show_values(self, step: TrendUnit, values: Sequence[tuple[date, int]]) -> None:
        self._total.setText(self._worded(sum(value for _, value in values)))
        bars = [Bar(_label(step, first), n, f"{_name(step, first)}: {n:,}") for first, n in values]
        self.chart.show_bars(bars, self._total.text())


class TrendsPage(Page):
    summary = "How many memories you kept, and how often your agents were given one."

    def build(self) -> None:
        self.first_focus = self.span = Choice("Span of time", _SPANS.items(), activated=self.reload)
        self.corner.addWidget(self.span)
        self.learned = _Series("Learned", lambda count: f"{counted(count, 'memory', 'memories')} kept")
        self.used = _Series("Used", lambda count: f"{counted(count, 'memory', 'memories')} given to agents")
        self._stack = QStackedLayout()
        self.body.addLayout(self._stack, 1)
        self._stack.addWidget(holding(column(self.learned, self.used, spacing=12)))
        self._stack.addWidget(Card(EmptyState("activity", "Nothing learned or used in this time")))

    async def refresh(self) -> None:
        step, count = self.span.value
        stretches = await trend(self.app.database, step, count, local_day(now()))
        self.learned.show_values(step, [(one.first_day, one.learned) for one in stretches])
        self.used.show_values(step, [(one.first_day, one.used) for one in stretches])
        self._stack.setCurrentIndex(0 if any(one.learned or one.used for one in stretches) else 1)


def _label(step: TrendUnit, first: date) -> str:
    return month(first) if step is TrendUnit.MONTH else day_of_month(first)


def _name(step: TrendUnit, first: date) -> str:
    if step is TrendUnit.MONTH:
        return f"{month(first)} {first.year}"
    return f"Week of {day_of_month(first)}" if step is TrendUnit.WEEK else day_of_month(first)
