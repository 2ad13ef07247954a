"""The offer to clear what an earlier version learned: a banner in the inbox, and a dialog with a tick for each."""

from collections.abc import Sequence

from afterword.domain.review import Origin
from afterword.learning.recheck import ClearingOffer, count_of
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, Card, row
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import Banners, Note
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import day, dotted

_QUESTION = "Clear out what an earlier version learned?"
_TERMS = (
    "What is ticked is removed, after a backup that Settings can restore. No conversation is hidden. "
    "The rest is kept, and is not offered again. Memories that you approved come last, unticked."
)
_WIDTH = 820
_LIST_LINES = 26


class RecheckBanner(Banners):
    """Shows while there is something to clear. "Later" hides it until the app next starts."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self._is_over = False
        # Its own, since the first look takes a while, and the inbox must not wait for it.
        self._refresher = page.refresher(self._look)

    def refresh(self) -> None:
        if not self._is_over:
            self._refresher.now()

    async def _look(self) -> None:
        items = await self._page.app.recheck.items()
        detail = f"This version would not have made {count_of(items)}. Nothing has been changed."
        offers = [("Review…", self._page.doing(_review, self._page)), ("Later", self._put_off)]
        self.show_notes(Note(_QUESTION, detail, offers) if items and not self._is_over else None)

    def _put_off(self) -> None:
        self._is_over = True
        self.hide()


async def _review(page: Page) -> None:
    if not (items := await page.app.recheck.items()):
        return
    listed = EntryList("What this version would not have learned")
    dialog = Dialog(page, _QUESTION, _TERMS, verb="Clear", cancel="Not now", width=_WIDTH, wary=True)
    tick_all = button("Tick all", lambda: listed.set_ticks(item.ref for item in items))
    dialog.add(Card(listed, padding=1), row(tick_all, button("Tick none", lambda: listed.set_ticks(())), STRETCH))

    def name_the_outcome() -> None:
        ticked = [entry.value for entry in listed.ticked]
        dialog.go.setText(f"Clear {count_of(ticked)}" if ticked else "Keep all")

    async def clear() -> None:
        with dialog.progress.showing("Clearing") as progress:
            cleared = await page.app.recheck.clear(listed.ticks, Origin.WINDOW, progress)
        await page.app.recheck.keep_the_rest()
        page.say(f"Cleared {count_of(cleared.items)}." if cleared.items else "All kept.")

    async def refresh() -> None:
        listed.show_entries(_entries(await page.app.recheck.items()))

    listed.setMinimumHeight(listed.fontMetrics().lineSpacing() * _LIST_LINES)
    listed.chosen_changed.connect(name_the_outcome)
    listed.show_entries(_entries(items))
    listed.set_ticks(item.ref for item in items if item.is_suggested)
    listed.setFocus()
    async with dialog.following(page.app.database.changed, refresh):
        await dialog.ask(clear)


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
