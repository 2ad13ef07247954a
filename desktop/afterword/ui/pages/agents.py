"""Each agent on one row: whether it is learned from, and whether it has memory."""

from collections.abc import Iterator

from afterword.agents.roster import Agent, roster
from afterword.agents.setup.service import AgentState, Setup
from afterword.capture.agents import KNOWN
from afterword.domain.review import Origin
from afterword.store.grants import ARCHIVE_QUESTION, ARCHIVE_TERMS
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.pages import agents_dialogs as dialogs
from afterword.ui.pages.agents_rows import AgentRow
from afterword.ui.pages.agents_sources import add_profile, choose_span, forget_source, remove_profile
from afterword.ui.parts.commands import Offer, button
from afterword.ui.parts.layout import STRETCH, Card, add, column, row, scrolling
from afterword.ui.parts.links import Link
from afterword.ui.parts.notes import Banners, Note
from afterword.ui.parts.rows import Rows


class AgentsPage(Page):
    summary = "No agent is read, or given anything, until you tick it."

    def build(self) -> None:
        self.rows, self._question = Rows(self._row_for), Banners()
        self._shows_absent = False
        self._absent = Link(on_click=self._toggle_absent)
        self.corner.addWidget(button("Add another agent…", self.doing(dialogs.add_other, self)))
        listed = scrolling(column(self._question, Card(self.rows), row(self._absent, STRETCH), STRETCH, spacing=12))
        add(self.body, listed, self.progress, grow=listed)

    async def refresh(self) -> None:
        running = self.app.capture.running if self.shell.is_reading else None
        self.progress.follow((running.label, running.done, running.total) if running else None)
        agents = await roster(self.app)
        here = [agent for agent in agents if agent.is_here]
        self._shows_absent |= not here
        shown = agents if self._shows_absent else here
        for made, agent in zip(self.rows.arrange({agent.name: agent for agent in shown}), shown, strict=True):
            made.show_agent(agent, list(self._urgent(agent)), list(self._others(agent)))
            made.divider.setVisible(agent is not shown[0])
        absent = counted(len(agents) - len(here), "agent")
        self._absent.setText(f"{'Hide' if self._shows_absent else 'Show'} {absent} not found on this computer")
        self._absent.setVisible(0 < len(here) < len(agents))
        granted = ((one.title, one.memory.grant) for one in agents if one.memory and one.memory.grant)
        unanswered = [title for title, grant in granted if grant.archive is None]
        self._question.show_notes(self._archive_question(unanswered) if unanswered else None)

    def problems(self) -> list[Problem]:
        """An agent that asks for memory, and the question about conversations, have buttons of their own."""
        return [problem for problem in super().problems() if not problem.cause.startswith(("agent:", ARCHIVE_QUESTION))]

    def begin(self, action: str) -> None:
        """Its one action is to offer a grant."""
        self.do(self._connect_first_asking())

    def _archive_question(self, titles: list[str]) -> Note:
        async def answer(allow: bool) -> None:
            await self.app.grants.answer_archive_question(allow, Origin.WINDOW)
            self.say("Saved. You can change it for each agent under More.")

        return Note(
            f"May {', '.join(titles)} still read your earlier conversations?",
            f"That now needs your yes, and is off until then. {ARCHIVE_TERMS}",
            [("Allow", self.doing(answer, True)), ("Memories only", self.doing(answer, False))],
        )

    def _row_for(self, agent: Agent) -> AgentRow:
        made = AgentRow(agent.title)
        made.learn.clicked.connect(lambda on: self.do(self._switch_source(agent.name, on)))
        made.give.clicked.connect(self.doing(self._switch_memory, made))
        return made

    def _urgent(self, agent: Agent) -> Iterator[Offer]:
        if (state := agent.memory) and state.asking:
            yield "Decline", self.doing(self._decline, state)
            yield "Connect…", self.doing(dialogs.connect, self, state)
        if state and state.grant and state.wired is False:
            yield "Repair…", self.doing(dialogs.connect, self, state)

    def _others(self, agent: Agent) -> Iterator[Offer]:
        state, source = agent.memory, agent.source
        if state and state.grant:
            if state.grant.by_hand:
                yield "Set it up…", self.doing(dialogs.connect, self, state)
            yield "What it may do…", self.doing(dialogs.change_access, self, state)
        if state and state.last_used:
            yield "What it received…", self.doing(dialogs.show_received, self, state)
        if source and (source.found or source.enabled):
            yield "How far back to read…", self.doing(choose_span, self, source)
        if source and source.conversations:
            yield "Forget its conversations…", self.doing(forget_source, self, source.name, source.title)
        if agent.name in KNOWN:
            yield "Add a profile…", self.doing(add_profile, self, agent)
        if agent.name in self.app.capture.profiles.all():
            yield "Remove this profile…", self.doing(remove_profile, self, agent)

    def _toggle_absent(self) -> None:
        self._shows_absent = not self._shows_absent
        self.reload()

    async def _switch_source(self, name: str, on: bool) -> None:
        await self.app.capture.switch(name, on, Origin.WINDOW)
        self.shell.background.wake()

    async def _switch_memory(self, made: AgentRow) -> None:
        if state := made.agent and made.agent.memory:
            made.give.setChecked(state.grant is not None)  # until the dialog is answered
            await (dialogs.disconnect if state.grant else dialogs.connect)(self, state)

    async def _connect_first_asking(self) -> None:
        if state := next((state for state in await Setup(self.app).states() if state.asking), None):
            await dialogs.connect(self, state)

    async def _decline(self, state: AgentState) -> None:
        await self.app.grants.revoke(state.name, Origin.WINDOW)
        self.say(f"{state.title} gets nothing, and is not offered again.")
