"""The inbox: each change beside the turns that it came from, decided with one key."""

import asyncio
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QShowEvent
from PySide6.QtWidgets import QMenu

from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Attachment, Change, ChangeKind, JobState, Origin, Selection
from afterword.domain.scope import Scope
from afterword.privacy.erasing.targets import target_of_requests
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.curator.consent import consent_note
from afterword.ui.curator.own_agent import own_agent_note
from afterword.ui.list_page import ListPage
from afterword.ui.pages.inbox_context import Context
from afterword.ui.pages.inbox_editor import ChangeEditor
from afterword.ui.pages.inbox_entries import covered, inbox_entries, meaning
from afterword.ui.pages.inbox_recheck import RecheckBanner
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.commands import Offer, button_for
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.forgetting import ask_to_forget
from afterword.ui.parts.layout import GAP, add, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import Banners, EmptyState
from afterword.ui.parts.scopes import named_scopes
from afterword.ui.parts.statements import titled
from afterword.ui.parts.tasks import Work
from afterword.ui.parts.text import literal

_JOBS_PER_PIECE = 10
_UNLEARNED = (JobState.QUEUED, JobState.CONSENT, JobState.LEARNING, JobState.FAILED)
_KEYS = "Keys: A to approve, R to reject, E to edit"
_ONE_AT_A_TIME = "Select a request to forget by itself to approve it."
_TICK_FIRST = "To keep an attachment, select it by itself or tick it."


class InboxPage(ListPage):
    summary = "No agent gets a proposal, or your words behind it, until you approve it."

    def build(self) -> None:
        self.use_list(EntryList("Waiting for you", several=True, page_size=_JOBS_PER_PIECE))
        self.panel = ListPanel(self.list, EmptyState("inbox"))
        self.context = Context(self)
        self._editor: ChangeEditor | None = None
        self._listed_changes: tuple[int, ...] = ()
        self._undoable: list[Selection] = []
        self._deciding: set[str] = set()
        self._amended: set[str] = set()  # by the person, here
        self._turn = asyncio.Lock()
        self._scope_menu = QMenu(self)
        self._build_commands()
        self._questions, self._recheck = Banners(spacing=12), RecheckBanner(self)
        both = row(self.panel, self.context, spacing=12, grow=(1, 1))
        add(self.body, self._questions, self._recheck, both, self.progress, self._bar, grow=both)
        self.follow_choice()

    def _build_commands(self) -> None:
        command = partial(self.command, on=self)  # a letter typed in the sidebar must decide nothing
        self._approve = command("Approve", ["A"], self._approve_chosen)
        self._reject = command("Reject", ["R"], self._reject_chosen)
        self._edit = command("Edit", ["E", "F2"], self._edit_chosen)
        self._scope = command("Scope…", ["S"], self._offer_scopes)
        self._undo = command("Undo", ["U", "Ctrl+Z"], self._undo_last)
        self._keep = command("Keep ticked", ["K"], lambda: self._decide(self.list.ticked, approved=True))
        self._all = command("Approve all", ["Ctrl+Shift+A"], lambda: self._approve_all(self._listed_changes))
        self._read = command("Read the conversation", ["O"], self.context.open_reader)
        for name, keys, run in (
            ("Open", ["Return", "Enter"], self._edit.trigger),
            ("Next time", ["Right"], partial(self.context.step, 1)),
            ("Previous time", ["Left"], partial(self.context.step, -1)),
        ):
            self.command(name, keys, run, on=self.list).setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.list.offer(self._approve, self._reject, self._edit, self._scope, self._read)
        self.corner.addWidget(button_for(self._all))
        decisions = map(button_for, (self._approve, self._reject, self._edit, self._scope))
        others = map(button_for, (self._keep, self._undo))
        self._bar = holding(row(*decisions, self.feedback, *others, grow=self.feedback))
        self.feedback.setIndent(GAP)
        self.feedback.show()

    def problems(self) -> Sequence[Problem]:
        """Why nothing new arrives."""
        return [problem for problem in self.shell.problems if problem.cause.startswith(("learning:", "model:"))]

    def offers(self, problem: Problem) -> Sequence[Offer]:
        settings = [("Open Settings", partial(self.shell.show, "settings"))] * (problem.page == "settings")
        return [*settings, ("Show activity", partial(self.shell.show, "activity"))]

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and not self.list.chosen:
            self._choose_next = ()
        super().showEvent(event)

    async def refresh(self) -> None:
        inbox = self.app.inbox
        choose, self._choose_next = self._choose_next, None
        changes = await inbox.all_changes()
        entries = list(inbox_entries(await titled(self.app, await self.list.load(inbox.to_decide))))
        await self.list.measure(entries)
        await self.context.retitle()
        if self._editor:  # no row comes or moves until it closes
            if self._editor.change.id in changes:
                self.list.correct_entries(entries)
                return
            self._close_editor()
            self.say("What you were editing was decided elsewhere.")
        self._listed_changes = changes
        was_chosen, was_listed = self.list.chosen, self.list.entries
        self._explain_emptiness()
        self.panel.show_entries(entries)
        self.context.setVisible(bool(self.list.entries))
        if choose is not None:
            self.list.choose(*choose, *(entry.key for entry in self.list.entries if not entry.heading))
        elif {key for key, *_ in meaning(self.list.chosen) - meaning(was_chosen)} - self._amended:
            self.list.clearSelection()
            self.say("What you had selected has just changed. Read it, then select it again.")
        if self._amended:
            self._amended -= {key for key, *_ in meaning(self.list.entries) - meaning(was_listed)}
        if not self.feedback.text() or self.feedback.text() == _KEYS:
            self.say(_KEYS if self.list.entries else "")
        self.follow_choice()
        self._recheck.refresh()
        self._questions.show_notes(await own_agent_note(self), await consent_note(self))

    def _explain_emptiness(self) -> None:
        health, explain = self.shell.health, self.panel.empty.explain
        if health and health.pause:
            offer: Offer = ("Resume", self.doing(self.shell.resume))
            explain("Paused", "Nothing is read or learned until you resume.", offer)
        elif self.shell.is_reading:
            explain("Reading your conversations", "The newest come first. What is worth keeping shows up here.")
        elif health and any(health.jobs[state] for state in _UNLEARNED):
            offer = ("Show activity", partial(self.shell.show, "activity"))
            explain("Nothing to review yet", "Some conversations have still to be learned.", offer)
        elif self.shell.has_sources or (health and health.jobs[JobState.DONE]):
            explain("You’re all caught up", "When a conversation holds something worth keeping, it shows up here.")
        else:
            explain(
                "Welcome to Afterword",
                "It learns what is worth remembering from your conversations with AI agents, "
                "and asks you here before it remembers anything. Nothing is read until you choose an agent.",
                ("Choose agents", partial(self.shell.show, "agents")),
            )

    def follow_choice(self) -> None:
        editing = self._editor is not None
        chosen, ticked = ([], []) if editing else (self.list.chosen, self.list.ticked)
        self.context.follow(
            self._editor.change if self._editor else covered(chosen)[0].value if len(chosen) == 1 else None
        )
        self._read.setEnabled(len(chosen) == 1)
        only = chosen[0].value if len(chosen) == 1 and not chosen[0].heading else None
        self._approve.setEnabled(bool(chosen))
        self._reject.setEnabled(bool(chosen))
        self._edit.setText("Preview…" if isinstance(only, Attachment) else "Edit")
        self._edit.setEnabled(only is not None and _is_amendable(only))
        self._scope.setEnabled(any(_is_amendable(entry.value) for entry in covered(chosen)))
        self._undo.setEnabled(bool(self._undoable or self._deciding) and not editing)
        self._keep.setText(f"Keep {counted(len(ticked), 'attachment')}")
        self._keep.setVisible(bool(ticked))
        count = len(self._listed_changes)
        self._all.setText(f"Approve all {count:,} changes" if count > 1 else "Approve all")
        self._all.setEnabled(not self.progress.isVisible() and not editing)
        self._all.setVisible(bool(count))
        self._bar.setVisible(bool(self.list.entries or self._undoable or self.feedback.text()))

    def _approve_chosen(self) -> None:
        """A heading keeps only the attachments that are ticked."""
        chosen, ticked = self.list.chosen, self.list.ticked
        # One that shows a secret may be out of view in a long selection.
        wanted = {entry.key for entry in chosen if len(chosen) == 1 or not entry.warning} | {e.key for e in ticked}
        entries = [entry for entry in covered(chosen) if not entry.tickable or entry.key in wanted]
        if len(chosen) == 1 and _forgets(self.chosen):
            self.do(self._approve_after_preview(chosen[0]))
        elif plain := [entry for entry in entries if not _forgets(entry.value)]:
            self._decide(plain, approved=True)
        else:
            self.say(_ONE_AT_A_TIME if entries else _TICK_FIRST)

    def _reject_chosen(self) -> None:
        """A heading never rejects the attachments that are ticked."""
        chosen, ticked = self.list.chosen, self.list.ticked
        self._decide([entry for entry in covered(chosen) if entry in chosen or entry not in ticked], approved=False)

    async def _approve_after_preview(self, request: ListEntry) -> None:
        if request.key not in self._deciding:
            target = await target_of_requests(self.app.database, (request.value.id,))
            if await ask_to_forget(self.app, self, target, target.label) is not None:
                self._decide([request], approved=True, undoable=False)

    def _decide(self, entries: Sequence[ListEntry], *, approved: bool, undoable: bool = True) -> None:
        """The selection moves on at once, so that the next key can follow without waiting for the disk."""
        if not (keys := [entry.key for entry in entries if entry.key not in self._deciding]):
            return
        self._deciding.update(keys)
        if {entry.key for entry in covered(self.list.chosen)}.intersection(keys):
            self._move_on()
        self.list.set_ticks(self.list.ticks.difference(keys))
        task = self.do(self._record(Selection.parse(keys), no_progress, approved=approved, undoable=undoable))
        task.add_done_callback(lambda _: self._deciding.difference_update(keys))

    def _move_on(self) -> None:
        entries = self.list.entries
        here = entries.index(self.list.chosen[0])
        onward = (*entries[here:], *reversed(entries[:here]))
        if following := next((e for e in onward if not e.heading and e.key not in self._deciding), None):
            self.list.choose(following.key)
        else:
            self.list.clearSelection()

    async def _approve_all(self, listed: tuple[int, ...]) -> None:
        with self.progress.showing("Approving") as progress:
            self.follow_choice()
            await self._record(Selection(changes=listed), progress, approved=True, undoable=True)

    async def _record(self, selection: Selection, progress: Progress, *, approved: bool, undoable: bool) -> None:
        review = self.app.review
        async with self._turn:
            decided = await (review.approve if approved else review.reject)(selection, Origin.WINDOW, progress)
            if undoable and (decided.changes or decided.attachments):
                self._undoable.append(Selection(changes=decided.changes, attachments=decided.attachments))
        self.follow_choice()
        verb = "Approved" if approved else "Rejected"
        self.say(f"{verb} {decided.summary}." if decided else "That was decided elsewhere.")

    async def _undo_last(self) -> None:
        async with self._turn:
            if not self._undoable:
                return
            back = await self.app.review.undo(self._undoable.pop(), Origin.WINDOW)
        self._choose_next = [*(f"c{n}" for n in back.changes[:1]), *(f"a{n}" for n in back.attachments[:1])]
        self.say(f"Put back {back.summary}." if back else "That can no longer be undone.")

    def _edit_chosen(self) -> Work:
        item = self.chosen
        return preview(self.app, self, item) if isinstance(item, Attachment) else self._open_editor(item)

    async def _open_editor(self, change: Change) -> None:
        projects = await self.app.projects.all()
        if self._editor or [entry.value for entry in self.list.chosen] != [change]:
            return
        editor: ChangeEditor = ChangeEditor(change, projects, lambda: self.do(self._save(editor)), self._close_editor)
        self._editor = editor
        self.list.cover(change.ref, editor)
        editor.setFocus()
        self.say("Enter saves, and Escape cancels.")
        self.follow_choice()

    async def _save(self, editor: ChangeEditor) -> None:
        change = editor.change
        try:
            await self._change(change, editor.scopes.value or change.scope, editor.text)
        except AfterwordError as error:
            if editor is self._editor:
                editor.error.show_text(str(error))
                self.list.doItemsLayout()
            return
        self._close_editor()
        self.say("Saved. It still waits for your approval.")

    def _close_editor(self) -> None:
        if editor := self._editor:
            self._editor = None
            self.list.setFocus()
            self.list.cover(editor.change.ref, None)
            self.list.choose(editor.change.ref)
            self.say(_KEYS)
            self.follow_choice()
            self.reload()

    async def _offer_scopes(self) -> None:
        items = [entry.value for entry in covered(self.list.chosen) if _is_amendable(entry.value)]
        scopes = named_scopes(await self.app.projects.all())
        self._scope_menu.clear()
        for scope, name in scopes:
            action = self._scope_menu.addAction(literal(name), self.doing(self._move, items, scope))
            action.setCheckable(True)
            if all(item.scope == scope for item in items):
                action.setChecked(True)
                self._scope_menu.setActiveAction(action)
        at = self.list.visualRect(self.list.currentIndex()).intersected(self.list.rect())
        self._scope_menu.popup(self.list.mapToGlobal(at.bottomLeft()) if at.isValid() else QCursor.pos())

    async def _move(self, items: Sequence[Change | Attachment], scope: Scope) -> None:
        async with self._turn:
            for item in items:
                await self._change(item, scope)
        self.say(f"Moved to {scope.label}. It still waits for your approval.")

    async def _change(self, item: Change | Attachment, scope: Scope, text: str | None = None) -> None:
        if text is None and scope == item.scope:
            return
        self._amended.add(item.ref)
        if isinstance(item, Attachment):
            await self.app.review.move_attachment(item.id, scope)
        else:
            await self.app.review.amend(item.id, text=text, scope=scope)


def _forgets(item: object) -> bool:
    return isinstance(item, Change) and item.kind is ChangeKind.FORGET


def _is_amendable(item: object) -> bool:
    return not (_forgets(item) or (isinstance(item, Change) and item.tidying))
