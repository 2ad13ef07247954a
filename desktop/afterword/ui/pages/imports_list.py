"""Past imports: how far each is, its one review, and taking it back."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from afterword.domain.review import Change, Origin, Selection
from afterword.domain.scope import PRIVATE
from afterword.learning.imports import Import, ImportEstimate
from afterword.text.display import counted, shorten
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog, confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.forgetting import bulleted, details
from afterword.ui.parts.layout import Card, Divider, column, row
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.rows import Rows
from afterword.ui.parts.scopes import ScopeBox, scope_name
from afterword.ui.parts.statements import provenance
from afterword.ui.parts.tasks import Work
from afterword.ui.parts.text import Label, day, dotted

_MOST_SHOWN = 30
_REVIEW_SIZE = (820, 380)


class ImportList(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__(visible=False)
        self._page = page
        self._rows = Rows(partial(_ImportRow, page))
        self._older = Label("Older imports are listed by the command “afterword imports”.", muted=True)
        self.setLayout(column(Label("Imported so far", bold=True), Card(self._rows), self._older))

    async def refresh(self) -> None:
        batches = await self._page.app.imports.all(limit=_MOST_SHOWN + 1)
        rows = self._rows.arrange({batch.id: batch for batch in batches[:_MOST_SHOWN]})
        for made, batch in zip(rows, batches, strict=False):
            made.show_import(batch, first=batch is batches[0])
        self._older.setVisible(len(batches) > _MOST_SHOWN)
        self.setVisible(bool(batches))


class _ImportRow(QWidget):
    def __init__(self, page: Page, batch: Import) -> None:
        def offer(text: str, name: str, act: Callable[[Page, Import], Work]) -> QWidget:
            return button(text, lambda: page.do(act(page, self._batch)), f"{name} {batch.name}")

        super().__init__()
        self._divider, self._state = Divider(), Label(muted=True)
        self._review = offer("Review…", "Review", _review)
        self._scope = offer("Who may search…", "Who may search", _choose_scope)
        self._cancel = offer("Stop learning", "Stop learning from", _cancel)
        words = column(Label(batch.name, bold=True), self._state, spacing=2)
        buttons = (self._review, self._scope, self._cancel, offer("Take back…", "Take back", _take_back))
        self.setLayout(column(self._divider, row(words, *buttons, grow=words), spacing=12))

    def show_import(self, batch: Import, *, first: bool) -> None:
        self._batch = batch
        self._divider.setVisible(not first)
        private = f"{batch.private:,} private" * bool(batch.private)
        self._state.setText(dotted(day(batch.started_at), batch.contents, private, batch.status.capitalize()))
        self._scope.setVisible(bool(batch.unplaced))
        self._review.setVisible(bool(batch.waiting))
        self._cancel.setVisible(bool(batch.unlearned))


async def is_wanted(page: Page, estimate: ImportEstimate) -> bool:
    """Show the estimate. It is taken back only if the person says so twice."""
    dialog = Dialog(page, "Learn from this import?", str(estimate), verb="Learn", cancel="Take back…")
    return await dialog.ask() or not await _take_back(page, estimate.batch)


async def _take_back(page: Page, batch: Import) -> bool:
    loss = await page.app.imports.loss(batch)
    removed = bulleted(loss.lines()) or "Nothing, since other imports hold all of it."
    text = f"This removes what only this import brought. You can import it again later.\n\n{removed}"
    memories = details({"Memories that go": loss.memories, "Memories that are current again": loss.restored})
    if not await confirm(page, f"Take back {batch.name}?", text, "Take back", *memories):
        return False
    with page.progress.showing("Taking back") as progress:
        await page.app.imports.take_back(batch, Origin.WINDOW, progress)
    page.say(f"Took back {batch.name}.")
    return True


async def _choose_scope(page: Page, batch: Import) -> None:
    text = (
        f"{counted(batch.unplaced, 'conversation')} came with no project. An agent reads conversations only if "
        "you have allowed it that, and never what is hidden in them. Memories keep their own scope."
    )
    dialog = Dialog(page, f"Who may search {batch.name}?", text, verb="Save")
    box = ScopeBox(await page.app.projects.all())
    box.choose(await page.app.imports.scope_of(batch))
    dialog.form.addRow("Scope", column(box, box.audience()))
    if await dialog.ask(lambda: page.app.imports.choose_scope(batch, box.value or PRIVATE, Origin.WINDOW)):
        page.say("Saved.")


async def _cancel(page: Page, batch: Import) -> None:
    with page.progress.showing("Cancelling") as progress:
        gone = await page.app.imports.cancel(batch, Origin.WINDOW, progress)
    page.say(f"Removed {counted(gone, 'unlearned message')}. Importing it again brings them back.")


async def _review(page: Page, batch: Import) -> None:
    changes = await page.app.imports.proposals(batch)
    text = "Untick what you do not want: it is rejected. To edit one first, use the inbox."
    title, listed = f"{counted(len(changes), 'proposal')} from {batch.name}", EntryList("Proposals")
    dialog = Dialog(page, title, text, Card(listed, padding=4), verb="Approve")
    listed.setMinimumSize(*_REVIEW_SIZE)
    listed.chosen_changed.connect(lambda: dialog.go.setText(_verb(len(listed.ticks), len(changes))))
    listed.set_ticks(change.ref for change in changes)
    listed.show_entries(map(_entry, changes))
    dialog.setMinimumWidth(dialog.minimumSizeHint().width())
    listed.setFocus()

    async def refresh() -> None:
        shown = {change.id for change in changes}  # one that came later is not decided here
        changes[:] = [change for change in await page.app.imports.proposals(batch) if change.id in shown]
        listed.show_entries(map(_entry, changes))
        listed.set_ticks(listed.ticks & {change.ref for change in changes})

    async with dialog.following(page.app.database.changed, refresh):
        approved = await dialog.ask()
    if approved:
        wanted = tuple(change.id for change in changes if change.ref in listed.ticks)
        unwanted = tuple(change.id for change in changes if change.ref not in listed.ticks)
        with page.progress.showing("Approving") as progress:
            await page.app.review.reject(Selection(changes=unwanted), Origin.WINDOW, progress)
            await page.app.review.approve(Selection(changes=wanted), Origin.WINDOW, progress)
        page.say(f"Approved {len(wanted):,} and rejected {len(unwanted):,}.")


def _verb(ticked: int, total: int) -> str:
    return f"Approve {ticked:,}" + (f", reject {total - ticked:,}" if ticked < total else "")


def _entry(change: Change) -> ListEntry:
    latest, times = change.evidence[-1], len(change.evidence)
    return ListEntry(
        change.ref,
        change.statement.text,
        dotted(scope_name(change.scope), f"{times:,} quotes" if times > 1 else ""),
        note=f"Replaces: {shorten(' '.join(change.replaces), 200)}" if change.replaces else "",
        quote=f"“{latest.quote}”",
        quote_detail=provenance(latest, change.statement.subject),
        tickable=True,
    )
