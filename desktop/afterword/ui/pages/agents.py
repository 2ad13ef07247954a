"""Each agent on one row: whether it is learned from, and whether it has memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from afterword.agents.roster import Agent, roster
from afterword.agents.setup.service import AgentState, Setup
from afterword.capture.agents import KNOWN
from afterword.domain.review import Origin
from afterword.store import deliveries
from afterword.store.grants import ARCHIVE_QUESTION, ARCHIVE_TERMS, Grant
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.pages import agents_dialogs as dialogs
from afterword.ui.pages.agents_rows import AgentRow
from afterword.ui.pages.agents_sources import add_profile, choose_span, forget_source, remove_profile
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.layout import STRETCH, Card, button, clear, column, row, scrolling
from afterword.ui.parts.links import Link
from afterword.ui.parts.notes import Banner, Offer
from afterword.ui.parts.tasks import Work


class AgentsPage(Page):
    summary = "No agent is read, or given anything, until you tick it."

    def build(self) -> None:
        self._setup = Setup(self.app)
        self.rows: dict[str, AgentRow] = {}
        self._order: list[str] = []
        self._unanswered: list[str] = []
        self._shows_absent = False
        self._question, self._listed = column(), column(spacing=12)
        self._absent = Link(on_click=self._toggle_absent)
        self._add = button("Add another agent…", lambda: self.do(self._add_other()))
        self.corner.addWidget(self._add)
        parts = (self._question, Card(self._listed), row(self._absent, STRETCH))
        self.body.addWidget(scrolling(column(*parts, STRETCH, spacing=12)), 1)
        self.body.addWidget(self.progress)

    async def refresh(self) -> None:
        running = self.app.capture.running if self.shell.is_reading else None
        self.progress.follow((running.label, running.done, running.total) if running else None)
        agents = await roster(self.app)
        here = [agent for agent in agents if agent.is_here]
        self._shows_absent |= not here
        shown = agents if self._shows_absent else here
        self._arrange(shown)
        for agent in shown:
            self.rows[agent.name].show_agent(agent, *self._offers(agent))
        absent = counted(len(agents) - len(here), "agent")
        self._absent.setText(f"{'Hide' if self._shows_absent else 'Show'} {absent} not found on this computer")
        self._absent.setVisible(0 < len(here) < len(agents))
        unanswered = [
            one.title for one in agents if one.memory and one.memory.grant and one.memory.grant.archive is None
        ]
        if unanswered != self._unanswered:
            self._unanswered = unanswered
            clear(self._question)
            if unanswered:
                self._question.addWidget(self._archive_question(unanswered))

    def _arrange(self, agents: list[Agent]) -> None:
        """Rows are kept, so that the focus stays where it is."""
        if (order := [agent.name for agent in agents]) == self._order:
            return
        self._order = order
        for name in self.rows.keys() - order:
            self.rows.pop(name).deleteLater()
        previous: QWidget = self._add
        for place, agent in enumerate(agents):
            self._listed.insertWidget(place, made := self._row_of(agent))
            made.divider.setVisible(bool(place))
            for control in (made.learn, made.give, made.more):
                self.setTabOrder(previous, control)
                previous = control
        self.setTabOrder(previous, self._absent)

    def problems(self) -> list[Problem]:
        """An agent that asks for memory, and the question about conversations, have buttons of their own."""
        return [problem for problem in super().problems() if not problem.cause.startswith(("agent:", ARCHIVE_QUESTION))]

    def begin(self, action: str) -> None:
        if action == "grant":
            self.do(self._connect_first_asking())

    def _archive_question(self, titles: list[str]) -> Banner:
        async def answer(allow: bool) -> None:
            await self.app.grants.answer_archive_question(allow, Origin.WINDOW)
            self.say("Saved. You can change it for each agent under More.")

        return Banner(
            f"May {', '.join(titles)} still read your earlier conversations?",
            f"That now needs your yes, and is off until then. {ARCHIVE_TERMS}",
            ("Allow", lambda: self.do(answer(True))),
            ("Memories only", lambda: self.do(answer(False))),
        )

    def _row_of(self, agent: Agent) -> AgentRow:
        if agent.name not in self.rows:
            made = self.rows[agent.name] = AgentRow(agent.title)
            made.learn.clicked.connect(lambda on: self.do(self._switch_source(agent.name, on)))
            made.give.clicked.connect(lambda: self.do(self._switch_memory(made)))
        return self.rows[agent.name]

    def _offers(self, agent: Agent) -> tuple[list[Offer], list[Offer]]:
        """Those that need the person, and the others."""

        def offered(subject: Any, *choices: tuple[str, object, Callable[[Any], Work]]) -> list[Offer]:
            return [
                (text, partial(lambda run: self.do(run(subject)), run)) for text, applies, run in choices if applies
            ]

        urgent, others = [], []
        if state := agent.memory:
            urgent += offered(
                state,
                ("Decline", state.asking, self._decline),
                ("Connect…", state.asking, self._connect),
                ("Repair…", state.grant and state.wired is False, self._connect),
            )
            others += offered(
                state,
                ("Set it up…", state.grant and state.grant.by_hand, self._connect),
                ("What it may do…", state.grant, self._change_access),
                ("What it received…", state.last_used, self._show_received),
            )
        if source := agent.source:
            others += offered(
                source,
                ("How far back to read…", source.found or source.enabled, partial(choose_span, self)),
                (
                    "Forget its conversations…",
                    source.conversations,
                    lambda one: forget_source(self, one.name, one.title),
                ),
            )
        others += offered(
            agent,
            ("Add a profile…", agent.name in KNOWN, partial(add_profile, self)),
            ("Remove this profile…", agent.name in self.app.capture.profiles.all(), partial(remove_profile, self)),
        )
        return urgent, others

    def _toggle_absent(self) -> None:
        self._shows_absent = not self._shows_absent
        self.reload()

    async def _switch_source(self, name: str, on: bool) -> None:
        await self.app.capture.switch(name, on, Origin.WINDOW)
        self.shell.background.wake()

    async def _switch_memory(self, made: AgentRow) -> None:
        if state := made.agent and made.agent.memory:
            made.give.setChecked(state.grant is not None)  # until the dialog is answered
            await (self._remove if state.grant else self._connect)(state)

    async def _connect_first_asking(self) -> None:
        if state := next((state for state in await self._setup.states() if state.asking), None):
            await self._connect(state)

    async def _connect(self, state: AgentState) -> None:
        grant = state.grant or Grant(state.name)
        dialog = dialogs.ConnectDialog(self, state, grant, await self._setup.plan(grant))
        if await dialog.ask(lambda: self._setup.add(dialog.access.grant(), Origin.WINDOW)):
            self.say(f"{state.title} is connected.")

    async def _add_other(self) -> None:
        dialog = dialogs.OtherAgentDialog(self)

        async def add() -> Grant:
            await self._setup.add_other(grant := dialog.grant(), Origin.WINDOW)
            return grant

        if added := await dialog.result_of(add):
            await dialogs.instructions(self, added, self._setup.launch(added.agent)).ask()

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
        unwiring = ", and Afterword is taken out of its settings" if state.known else ""
        text = f"It gets nothing from its next request on{unwiring}. Your memories stay as they are."
        if await Dialog(self, f"Stop giving {state.title} memory?", text, verb="Stop").ask():
            await self._setup.remove(state.name, Origin.WINDOW)
            self.say(f"{state.title} gets no more memory.")
