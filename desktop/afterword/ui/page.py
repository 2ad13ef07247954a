"""What every page of the window has: a heading, its problems, a line of feedback, and a way to keep up to date."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, ClassVar, ParamSpec

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from afterword.background.notices import worded
from afterword.domain.errors import AfterwordError
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.parts.commands import Offer, button_for, command
from afterword.ui.parts.dialogs import tell, text_box
from afterword.ui.parts.layout import MARGIN, PADDING, STRETCH, TIGHT, column, row
from afterword.ui.parts.notes import Banners, Note, ProgressLine, announce
from afterword.ui.parts.tabs import Tabs
from afterword.ui.parts.tasks import Refresher, Work
from afterword.ui.parts.text import Label, without_backticks
from afterword.ui.sections import PAGES, SECTIONS
from afterword.ui.shell import Shell

Given = ParamSpec("Given")

_MOST_BANNERS = 2


class Page(QWidget):
    """A subclass fills `body` in `build`, and reads the services in `refresh`. `sections.SECTIONS` lists them."""

    summary: ClassVar[str] = ""  # one line under the title

    tab_chosen = Signal(str)  # another page of its section

    def __init__(self, shell: Shell, name: str) -> None:
        super().__init__()
        self.shell = shell
        self.app = shell.app
        self.name = name
        section = PAGES[name]
        self._tabbed = SECTIONS[section]
        self.setAccessibleName(self._tabbed.get(name, name.title()))
        self.first_focus: QWidget = self  # not a focus proxy: Tab would then skip what comes before it
        self.corner = row()  # buttons beside the title
        self.body = column(spacing=12)
        self.feedback = Label(muted=True, visible=False)  # what `say` writes to: a page may move it elsewhere
        self.progress = ProgressLine()  # it may move this too
        self.failure: AfterwordError | None = None
        self._refresher = self.refresher(self.refresh)
        self._banners = Banners()
        self.subtitle = Label(self.summary, muted=True)
        self.title = Label(section.title(), bold=True, scale=1.55, wrap=False)
        self.section_tabs = Tabs(f"Pages of {section.title()}", *self._tabbed.values())
        parts = (self._header(), self._banners, self.body, self.progress, self.feedback)
        margins = (MARGIN, MARGIN - TIGHT, MARGIN, MARGIN - TIGHT)
        self.setLayout(column(*parts, spacing=PADDING, grow=self.body, margins=margins))
        self.build()

    def _header(self) -> QLayout:
        self.title_row = row(self.title, STRETCH, spacing=MARGIN)
        if len(self._tabbed) > 1:
            self._choose_own_tab()
            self.title_row.insertWidget(1, self.section_tabs)
        self.section_tabs.currentChanged.connect(self._on_section_tab)
        self.section_tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for label in (self.title, self.subtitle):  # as high with tabs and buttons as without
            label.setMinimumHeight(self.section_tabs.sizeHint().height())
        return column(self.title_row, row(self.subtitle, self.corner, spacing=PADDING, grow=self.subtitle), spacing=2)

    def _choose_own_tab(self) -> None:
        with QSignalBlocker(self.section_tabs):
            self.section_tabs.setCurrentIndex(list(self._tabbed).index(self.name))

    def _on_section_tab(self, index: int) -> None:
        self._choose_own_tab()
        self.tab_chosen.emit(list(self._tabbed)[index])

    def build(self) -> None:
        """Make the page's widgets."""

    async def refresh(self) -> None:
        """Called when the page is shown, and after changes while it is. Leave alone what is being edited."""

    def begin(self, action: Any) -> None:
        """Start or show what the tray, a notification or another page asked for, by `shell.show(page, action)`."""

    def step_tab(self, step: int) -> None:
        names = list(self._tabbed)
        self.shell.show(names[(self.section_tabs.currentIndex() + step) % len(names)])

    def problems(self) -> Sequence[Problem]:
        """Those to show above the body. A page that shows its own returns none."""
        return [problem for problem in self.shell.problems if problem.page == self.name]

    def offers(self, problem: Problem) -> Sequence[Offer]:
        """The buttons on a problem's banner."""
        return ()

    def do(self, work: Work) -> asyncio.Task[object]:
        """Run what the person asked for. An error is shown on the page, and the page is refreshed either way."""
        self.show_error(None)
        task = self.shell.tasks.spawn(work, self.show_error)
        task.add_done_callback(lambda _: self.reload())
        return task

    def doing(self, run: Callable[Given, object], *given: Given.args, **named: Given.kwargs) -> Callable[[], object]:
        """For a button, a key or a signal. It calls `run`, and hands a coroutine that this returns to `do`."""

        def start() -> None:
            if asyncio.iscoroutine(work := run(*given, **named)):
                self.do(work)

        return start

    def refresher(self, refresh: Callable[[], Awaitable[object]]) -> Refresher:
        """For a part that is read apart from the page's own refresh."""
        return Refresher(self.shell.tasks, refresh, self.show_error)

    def reload(self) -> None:
        if self.isVisible():
            self._refresher.now()

    def note_change(self) -> None:
        if self.isVisible():
            self._show_banners()
            self._refresher.soon()

    def say(self, text: str) -> None:
        """Quiet feedback, such as "Saved."."""
        self.feedback.setText(without_backticks(text))
        if text:
            self.feedback.show()
        announce(self, text)

    def copy(self, text: str, feedback: str = "Copied.") -> None:
        QGuiApplication.clipboard().setText(text)
        self.say(feedback)

    def show_error(self, error: AfterwordError | None) -> None:
        self.app.problems.note_damage(error)
        self.failure = error
        self._show_banners()
        if error:
            announce(self, str(error))
            if not self.isVisible():
                self.shell.show_error(error)

    def command(self, text: str, keys: Sequence[str], run: Callable[[], object], on: QWidget | None = None) -> QAction:
        """An action whose keys work while the focus is in `on`, or anywhere in the window while this page shows."""
        action = command(on or self, text, keys, self.doing(run))
        if on:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        return action

    def corner_command(self, text: str, keys: Sequence[str], run: Callable[[], object]) -> QAction:
        """With a button beside the title."""
        self.corner.addWidget(button_for(action := self.command(text, keys, run)))
        return action

    def showEvent(self, event: QShowEvent) -> None:
        self._show_banners()
        self._refresher.now()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.failure = None
            self.feedback.clear()
            self.feedback.setVisible(self.feedback.parent() is not self)

    def _show_banners(self) -> None:
        for index, page in enumerate(self._tabbed):
            waiting = f"{count:,} to review" if page != "inbox" and (count := self.shell.waiting_on(page)) else ""
            troubled = any(problem.page == page for problem in self.shell.problems)
            self.section_tabs.mark(index, "" if page == self.name else "Has a problem" if troubled else waiting)
        self._banners.show_notes(*self._notes())

    def _notes(self) -> Iterator[Note]:
        problems, failure, notices = self.problems(), self.failure, self.shell.notices
        if failure and all(failure.title != problem.title for problem in problems):
            yield Note(failure.title, failure.action, [("Dismiss", lambda: self.show_error(None))], is_problem=True)
        for problem in problems[:_MOST_BANNERS]:
            yield Note(*worded(problem), self.offers(problem), is_problem=True)
        if more := problems[_MOST_BANNERS:]:
            yield Note(f"And {counted(len(more), 'more problem')}", "", [("Show", self.doing(self._list_problems))])
        if unread := next(iter(notices.unread.values()), None):
            dismiss = ("Dismiss", lambda: self.shell.do(notices.dismiss(unread)))
            show = [("Show", lambda: self.shell.show(unread.page))] if unread.page not in ("", self.name) else []
            yield Note(unread.title, unread.body, [*show, dismiss])

    async def _list_problems(self) -> None:
        listed = without_backticks("\n\n".join("\n".join(worded(problem)) for problem in self.problems()))
        await tell(self, "Problems", "", text_box(listed, "Problems"))
