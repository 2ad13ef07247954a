"""One conversation in full, with what can be done to the chosen message."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMenu

from afterword.conversations.listing import Overview
from afterword.conversations.marks import Marker
from afterword.conversations.resuming import resume_command
from afterword.conversations.selections import TextSelection
from afterword.domain.messages import Role
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL, Scope
from afterword.text.display import counted, one_line, shorten
from afterword.ui.list_page import ListPage
from afterword.ui.parts.commands import button_for, menu_button
from afterword.ui.parts.layout import GAP, PADDING, STRETCH, Card, Divider, column, row
from afterword.ui.parts.statements import source_title, write_statement
from afterword.ui.parts.text import Label, day, dotted, tooltip
from afterword.ui.reader.transcript import Transcript

_NARROWEST = 340


class Reader(Card):
    left = Signal()  # by Escape

    def __init__(self, page: ListPage) -> None:
        self._page, self._app = page, page.app
        self._resume_command = ""
        self.transcript = on = Transcript(page.shell)
        self.title = Label(bold=True, scale=1.1, selectable=True)
        self.about = Label(muted=True, scale=0.92)
        self._remember = self._command("Remember this…", ["R"], self._remember_it)
        self._hide = self._command("Hide", ["H"], self._toggle_hidden)
        self._copy = page.command("Copy", ["C", "Ctrl+C"], self._copy_it, on=on)
        self._forget = self._command("Forget…", ["Del"], self._forget_it)
        self._actions = (self._remember, self._hide, self._copy, self._forget)
        self.menu = QMenu(page, toolTipsVisible=True)
        self._resume = self.menu.addAction("Copy the command that &resumes it", self._copy_command)
        self.menu.addAction("Copy its &id", self._copy_id)
        self.menu.addSeparator()
        self.menu.addAction("&Forget this conversation…", page.doing(self._forget_conversation))
        more = menu_button("More", self.menu, "More for this conversation")
        words = column(self.title, self.about, spacing=2)
        header = row(words, column(more, STRETCH), spacing=12, grow=words, margins=(PADDING, 12, 12, 12))
        self._buttons = list(map(button_for, self._actions))
        bar = row(*self._buttons[:-1], STRETCH, self._buttons[-1], margins=(12, GAP, 12, GAP))
        super().__init__(header, Divider(), on, Divider(), bar, spacing=0, grow=on, padding=1)
        self.setMinimumWidth(_NARROWEST)
        self.addActions(self._actions)  # their keys work from the buttons too
        self._context = QMenu(self)
        self._context.addActions(self._actions)
        on.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        on.customContextMenuRequested.connect(self._show_menu)
        on.current_changed.connect(self._follow)

    async def open(
        self, conversation: Overview, message_id: int | None = None, *, quote: str = "", marker: Marker | None = None
    ) -> None:
        self._page.feedback.clear()
        await self.transcript.open(conversation, message_id, quote=quote, marker=marker)
        await self.describe()

    async def describe(self) -> None:
        """Its heading, as it is now."""
        if not (shown := self.transcript.conversation):
            return
        found = [one for one in await self._app.conversations.named([shown.external_id]) if one.key == shown.key]
        barrier = await self._app.conversations.why_agents_lack(shown)
        profile = self._app.capture.profiles.all().get(shown.source)
        command = await asyncio.to_thread(resume_command, next(iter(found), shown), profile)
        for one in found if shown == self.transcript.conversation else ():
            place = one.project.name if one.project else ""
            facts = dotted(source_title(one.source), place, day(one.started_at), counted(one.messages, "message"))
            self.title.setText(shorten(one.title, 120))
            self.about.setText("\n".join(filter(None, (facts, barrier))))
            self._resume_command = command or ""
            self._resume.setVisible(bool(command))
            self._resume.setToolTip(tooltip(self._resume_command))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Copy gives way first: everyone knows its keys."""
        needed = sum(button.sizeHint().width() + GAP for button in self._buttons) + 2 * PADDING
        self._buttons[self._actions.index(self._copy)].setVisible(self.width() >= needed)

    @property
    def _selection(self) -> TextSelection | None:
        turn, card = self.transcript.current, self.transcript.current_card
        return TextSelection(turn, card.selection if card else None) if turn else None

    def _command(self, text: str, keys: list[str], run: Callable[[TextSelection], Awaitable[None]]) -> QAction:
        async def act(selection: TextSelection) -> None:
            await run(selection)
            self.transcript.reload()

        return self._page.command(text, keys, lambda: self._selection and act(self._selection), on=self.transcript)

    def _selected_text(self, *, or_all: bool = False) -> str:
        """As it is shown. `or_all` gives all of the current row while nothing is selected."""
        if (card := self.transcript.current_card) is None:
            return ""
        return card.body.textCursor().selection().toPlainText() or (card.body.toPlainText() if or_all else "")

    def _follow(self) -> None:
        selection = self._selection
        for action in self._actions:
            action.setEnabled(bool(selection and (selection.text or action in (self._hide, self._forget))))
        is_hidden = selection and selection.can_be_unhidden
        self._hide.setIconText("Stop hiding it from agents" if is_hidden else "Hide it from agents")  # the tooltip
        self._hide.setText("Unhide" if is_hidden else "Hide")

    def _show_menu(self, at: QPoint) -> None:
        if self._selection:
            self._context.popup(self.transcript.viewport().mapToGlobal(at))

    async def _remember_it(self, selection: TextSelection) -> None:
        turn, save = selection.turn, partial(self._app.selections.remember, selection, origin=Origin.WINDOW)
        offered = "\n".join(filter(None, map(one_line, self._selected_text(or_all=True).splitlines())))
        title = "Remember what the agent found" if turn.message.role is Role.ASSISTANT else "Remember this"
        scope = Scope.of(turn.project) if turn.project else PERSONAL
        if kept := await write_statement(self._app, self, title, offered, scope, save):
            is_replaced = (await self._app.memories.get(kept)).replaced_by
            self._page.say(
                "Kept as an earlier version: you have said otherwise since." if is_replaced else "Remembered."
            )

    async def _toggle_hidden(self, selection: TextSelection) -> None:
        if selection.can_be_unhidden:
            await self._app.selections.unhide(selection, Origin.WINDOW)
            is_repeat = selection.is_taken_for_forgotten
            self._page.say("It no longer counts as a repeat." if is_repeat else "You no longer hide it.")
            return
        await self._app.selections.hide(selection, Origin.WINDOW)
        stays = any(one.state == "kept" for one in selection.turn.learned)
        self._page.say("Hidden from agents." + " They still get what was remembered from it." * stays)

    def _copy_it(self) -> None:
        if selection := self._selection:
            self._page.copy(self._selected_text() or selection.text)

    def _copy_command(self) -> None:
        self._page.copy(self._resume_command, "Copied. Run it in a terminal.")

    def _copy_id(self) -> None:
        if conversation := self.transcript.conversation:
            self._page.copy(conversation.external_id)

    async def _forget_it(self, selection: TextSelection) -> None:
        what = "these sentences" if selection.span else "this message"
        await self._page.forget(await self._app.selections.target(selection), what)

    async def _forget_conversation(self) -> None:
        if conversation := self.transcript.conversation:
            await self._page.forget(await self._app.selections.whole(conversation), "this whole conversation")
