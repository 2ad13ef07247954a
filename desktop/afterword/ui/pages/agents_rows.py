"""One agent's row: what is known of it, its two switches, and a menu of the rest."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from afterword.agents.roster import Agent
from afterword.agents.setup.service import AgentState
from afterword.capture.service import SourceState
from afterword.capture.since import since_label
from afterword.store.grants import ONE_OFF
from afterword.text.display import counted
from afterword.ui.pages.agents_dialogs import described
from afterword.ui.parts.commands import Offer, button, menu_button, menu_of
from afterword.ui.parts.layout import PADDING, STRETCH, Divider, clear, column, row
from afterword.ui.parts.notes import check_box, indent_of
from afterword.ui.parts.text import Advice, Label, day, day_and_time, dotted, short_path


class AgentRow(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.agent: Agent | None = None
        self.divider = Divider()
        self.learn = check_box("Learn from it", accessibleName=f"Learn from {title}")
        self.give = check_box("Give it memory", accessibleName=f"Give {title} memory")
        self._others: Sequence[Offer] = ()
        self.more = menu_button("More", menu_of(self, lambda: self._others), f"More for {title}")
        self._place = Label(muted=True, scale=0.92)
        self._read, self._given = (Label(muted=True, scale=0.92, indent=indent_of(self.learn)) for _ in range(2))
        self._advice, self._fault = Advice(selectable=True), Advice(danger=True, selectable=True)
        self._offers = row()
        policy = self.more.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.more.setSizePolicy(policy)
        sides = ((Label(title, bold=True), self._place), (self.learn, self._read), (self.give, self._given))
        columns = [*(column(*side, STRETCH, spacing=2) for side in sides), column(self.more, STRETCH)]
        words = column(self._advice, self._fault, spacing=2)
        lines = column(row(*columns, spacing=PADDING, grow=(3, 3, 4, 0)), row(words, self._offers, grow=words))
        self.setLayout(column(self.divider, lines, spacing=12))

    def show_agent(self, agent: Agent, urgent: Sequence[Offer], others: Sequence[Offer]) -> None:
        """`urgent` get buttons, and `others` go in the menu."""
        source, memory = agent.source, agent.memory
        self.learn.setChecked(bool(source and source.enabled))
        self.give.setChecked(bool(memory and memory.grant))
        if agent == self.agent:
            return
        self.agent, self._others = agent, others
        self.learn.setEnabled(source is not None)
        self.give.setEnabled(memory is not None and agent.name != ONE_OFF)
        self._place.show_text(_place(agent))
        self._read.show_text(_read(source) if source else "Not supported")
        self._given.show_text(_given(memory) if memory else "Not supported")
        self._advice.show_text(_advice(memory) if memory else "")
        self._fault.show_text(_trouble(memory) if memory else "")
        self.learn.setAccessibleDescription(self._read.text())
        self.give.setAccessibleDescription(self._given.text())
        clear(self._offers)
        previous: QWidget = self.more
        for text, run in urgent:
            self._offers.addWidget(made := button(text, run, f"{text.rstrip('…')} {agent.title}"))
            self.setTabOrder(previous, made)
            previous = made
        self.more.setVisible(bool(others))


def _place(agent: Agent) -> str:
    if agent.source and agent.source.found:
        return short_path(agent.source.folder)
    if agent.source and agent.source.enabled:
        return f"Waiting for {short_path(agent.source.folder)} to appear"
    installed = agent.memory.installed if agent.memory else False
    return {True: "Installed", False: "Not found", None: ""}[installed]


def _read(source: SourceState) -> str:
    held = counted(source.conversations, "conversation") if source.conversations else ""
    since = f"Since {since_label(source.since)}" if source.since else ""
    last = f"Latest: {day(source.last_said_at)}" if source.last_said_at else ""
    return "\n".join(filter(None, (dotted(held, since), last)))


def _given(state: AgentState) -> str:
    used = f"Last used: {day_and_time(state.last_used)}" if state.last_used else ""
    return "\n".join(filter(None, (described(state.grant).replace(" · ", "\n", 1) if state.grant else "", used)))


def _advice(state: AgentState) -> str:
    if state.asking:
        return "It has asked for memory, and gets none until you give it some."
    return state.known.next_step if state.known and state.wired and not (state.last_used or _trouble(state)) else ""


def _trouble(state: AgentState) -> str:
    if state.fault or state.silence:
        return str(state.fault or state.silence)
    return f"{state.summary}." if state.grant and state.summary != "Connected" else ""
