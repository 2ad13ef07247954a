"""The offer to clear what an earlier version learned: a banner in the inbox, and a dialog with a tick for each."""

from collections.abc import Sequence
from functools import partial

from afterword.domain.review import Origin
from afterword.learning.recheck import ClearingOffer, count_of
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, Card, button, column, row
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import Banner, ProgressLine
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.tasks import Refresher
from afterword.ui.parts.text import day, dotted

_WIDTH = 820
_LIST_LINES = 26


class RecheckBanner(Banner):
    """Shows while there is something to clear. "Later" hides it until the app next starts."""

    def __init__(self, page: Page) -> None:
        super().__init__(
            "Clear out what an earlier version learned?",
            " ",
            ("Review…", lambda: page.do(self._review())),
            ("Later", self._put_off),
        )
        self._page = page
        self._is_over = False
        # Its own, since the first look takes a while, and the inbox must not wait for it.
        self._refresher = Refresher(page.shell.tasks, self._look, page.show_error)
        self.hide()

    def refresh(self) -> None:
        if not self._is_over:
            self._refresher.now()

    async def _look(self) -> None:
        items = await self._page.app.recheck.items()
        self.detail.setText(f"This version would not have made {count_of(items)}. Nothing has been changed.")
        self.setVisible(bool(items) and not self._is_over)

    def _put_off(self) -> None:
        self._is_over = True
        self.hide()

    async def _review(self) -> None:
        if items := await self._page.app.recheck.items():
            dialog = RecheckDialog(self._page, items)
            await dialog.ask(dialog.clear)


class RecheckDialog(Dialog):
    def __init__(self, page: Page, items: Sequence[ClearingOffer]) -> None:
        super().__init__(
            page,
            "Clear out what an earlier version learned?",
            "What is ticked is removed, after a backup that Settings can restore. No conversation is hidden. "
            "The rest is kept, and is not offered again. Memories that you approved come last, unticked.",
            verb="Clear",
            cancel="Not now",
            width=_WIDTH,
        )
        self._page = page
        self.list = EntryList("What this version would not have learned")
        self.list.setMinimumHeight(self.list.fontMetrics().lineSpacing() * _LIST_LINES)
        self.list.chosen_changed.connect(self._name_the_outcome)
        self.list.tick(item.ref for item in items if item.is_suggested)
        self.list.show_entries(_entries(items))
        self._progress = ProgressLine()
        self.body.addWidget(Card(column(self.list), padding=1), 1)
        ticks = (button(text, partial(self._tick_all, on)) for text, on in (("Tick all", True), ("Tick none", False)))
        self.add(row(*ticks, STRETCH), self._progress)
        self.make_cancel_default()
        self.list.setFocus()

    def _tick_all(self, on: bool) -> None:
        (self.list.tick if on else self.list.untick)(entry.key for entry in self.list.entries if entry.tickable)
        self.list.viewport().update()
        self._name_the_outcome()

    def _name_the_outcome(self) -> None:
        ticked = [entry.value for entry in self.list.ticked]
        self.go.setText(f"Clear {count_of(ticked)}" if ticked else "Keep all")

    async def clear(self) -> None:
        recheck = self._page.app.recheck
        with self._progress.showing("Clearing") as progress:
            cleared = await recheck.clear({entry.key for entry in self.list.ticked}, Origin.WINDOW, progress)
        await recheck.keep_the_rest()
        self._page.say(f"Cleared {count_of(cleared.items)}." if cleared.items else "All kept.")


def _entries(items: Sequence[ClearingOffer]) -> list[ListEntry]:
    groups: dict[str, list[ClearingOffer]] = {"Memories": [], "Waiting proposals": [], "Memories that you approved": []}
    for item in items:
        kind = "Memories" if item.is_memory else "Waiting proposals"
        groups[kind if item.is_suggested else "Memories that you approved"].append(item)
    return [
        entry
        for title, group in groups.items()
        if group
        for entry in (ListEntry(title, title, corner=f"{len(group):,}", heading=True), *map(_entry, group))
    ]


def _entry(item: ClearingOffer) -> ListEntry:
    first, more = item.evidence[0], len(item.evidence) - 1
    return ListEntry(
        item.ref,
        item.statement.text,
        detail=dotted(scope_name(item.scope), item.reason.label),
        quote=f"“{first.quote}”",
        quote_detail=dotted(
            source_title(first.source), day(first.said_at), counted(more, "more quote") if more else ""
        ),
        tickable=True,
        lines=6,
        value=item,
    )
