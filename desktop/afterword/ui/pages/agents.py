"""Which agents have memory, what each may do, and what each received."""

from functools import partial

from PySide6.QtWidgets import QPushButton

from afterword.agents.setup.known import KNOWN
from afterword.agents.setup.service import AgentState, Setup
from afterword.domain.review import Origin
from afterword.store import deliveries
from afterword.store.grants import ARCHIVE_QUESTION, ARCHIVE_TERMS, ONE_OFF, Grant
from afterword.store.problems import Problem
from afterword.ui.page import Page
from afterword.ui.pages import agents_dialogs as dialogs
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.layout import STRETCH, TIGHT, Card, button, clear, column, row, scrolling
from afterword.ui.parts.notes import Banner
from afterword.ui.parts.text import Label, day_and_time


class AgentsPage(Page):
    summary = "One memory for all of them, within what you grant each."

    def build(self) -> None:
        self._setup = Setup(self.app)
        self._states: list[AgentState] = []
        self._cards = column()
        self.corner.addWidget(button("Add another agent…", lambda: self.do(self._add_other())))
        self.body.addWidget(scrolling(column(self._cards, STRETCH)), 1)

    async def refresh(self) -> None:
        states = sorted(await self._setup.states(), key=_order)
        if states == self._states:
            return
        self._states = states
        focused = focus.accessibleName() if (focus := self.focusWidget()) else ""
        clear(self._cards)
        if unanswered := [state.title for state in states if state.grant and state.grant.archive is None]:
            self._cards.addWidget(self._archive_question(unanswered))
        for state in states:
            buttons = self._buttons(state)
            self._cards.addWidget(_card(state, buttons))
            for made in buttons:
                if made.accessibleName() == focused:
                    made.setFocus()

    def problems(self) -> list[Problem]:
        """An agent that asks for memory, and the question about conversations, have cards of their own."""
        return [problem for problem in super().problems() if not problem.cause.startswith(("agent:", ARCHIVE_QUESTION))]

    def begin(self, action: str) -> None:
        if action == "grant":
            self.do(self._connect_first_asking())

    def _archive_question(self, titles: list[str]) -> Banner:
        async def answer(allow: bool) -> None:
            await self.app.grants.answer_archive_question(allow, Origin.WINDOW)
            self.say("Saved. You can change it for each agent under Access.")

        return Banner(
            f"May {', '.join(titles)} still read your earlier conversations?",
            f"That now needs your yes, and is off until then. {ARCHIVE_TERMS}",
            ("Allow", lambda: self.do(answer(True))),
            ("Memories only", lambda: self.do(answer(False))),
        )

    def _buttons(self, state: AgentState) -> list[QPushButton]:
        offers = [
            ("Received…", state.last_used, self._show_received),
            ("Decline", state.asking, self._decline),
            ("Connect…", not state.grant and state.name != ONE_OFF, self._connect),
            ("Repair…", state.grant and state.wired is False, self._connect),
            ("Access…", state.grant, self._change_access),
            ("Remove…", state.grant, self._remove),
        ]
        buttons = []
        for text, applies, action in offers:
            if applies:
                buttons.append(made := button(text, partial(lambda run: self.do(run(state)), action)))
                made.setAccessibleName(f"{text.rstrip('…')} {state.title}")
        return buttons

    async def _connect_first_asking(self) -> None:
        if state := next((state for state in await self._setup.states() if state.asking), None):
            await self._connect(state)

    async def _connect(self, state: AgentState) -> None:
        grant = state.grant or Grant(state.name)
        dialog = dialogs.ConnectDialog(self, state, grant, await self._setup.plan(grant))
        if await dialog.ask(lambda: self._setup.add(dialog.access.grant(), Origin.WINDOW)):
            self.say(f"{state.title} is connected. {KNOWN[state.name].next_step if state.name in KNOWN else ''}")

    async def _add_other(self) -> None:
        dialog = dialogs.OtherAgentDialog(self)
        added: list[Grant] = []

        async def add() -> None:
            grant = dialog.grant()
            await self._setup.add_other(grant, Origin.WINDOW)
            added.append(grant)

        if await dialog.ask(add):
            await dialogs.instructions(self, added[0], self._setup.launch(added[0].agent)).ask()

    async def _change_access(self, state: AgentState) -> None:
        grant = await self._setup.grant_of(state.name)
        dialog = dialogs.AccessDialog(self, state, grant, self._setup.launch(state.name))
        if await dialog.ask(lambda: self._setup.change(dialog.access.grant(), Origin.WINDOW)):
            self.say(f"Saved. It holds from {state.title}'s next request on.")

    async def _show_received(self, state: AgentState) -> None:
        await dialogs.received(self, state.title, await deliveries.recent(self.app.database, state.name)).ask()

    async def _decline(self, state: AgentState) -> None:
        await self.app.grants.revoke(state.name, Origin.WINDOW)
        self.say(f"{state.title} gets nothing, and is not offered again.")

    async def _remove(self, state: AgentState) -> None:
        unwiring = ", and Afterword is taken out of its settings" if state.name in KNOWN else ""
        text = f"It gets nothing from its next request on{unwiring}. Your memories stay as they are."
        if await Dialog(self, f"Remove {state.title}?", text, verb="Remove").ask():
            await self._setup.remove(state.name, Origin.WINDOW)
            self.say(f"{state.title} gets no more memory.")


def _order(state: AgentState) -> tuple[bool, bool]:
    return not state.asking, not state.grant and not state.installed


def _card(state: AgentState, buttons: list[QPushButton]) -> Card:
    used = f"Last used memory: {day_and_time(state.last_used)}" if state.last_used else ""
    name = column(Label(state.title, bold=True), Label(state.summary, muted=True), spacing=TIGHT)
    lines = [Label(used, muted=True)] if used else []
    if state.grant:
        lines.append(Label(dialogs.described(state.grant), muted=True))
    if state.grant and state.wired and not state.last_used:
        lines.append(Label(KNOWN[state.name].next_step))
    if state.unread:
        lines.append(Label("To learn from its conversations too, turn it on under Sources.", muted=True))
    if state.fault:
        lines.append(Label(state.fault, danger=True, selectable=True))
    return Card(column(row(name, *buttons, grow=name), *lines, spacing=TIGHT))
