"""The wizard's sheets. They only hold choices."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from afterword.capture.discovery import FileStats
from afterword.capture.service import SourceState
from afterword.maintenance.first_run import SetupState
from afterword.store.grants import ARCHIVE_TERMS
from afterword.text.display import counted, file_size
from afterword.ui.curator.own_agent import GAIN, terms_layout
from afterword.ui.parts.commands import button
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import (
    GAP,
    PADDING,
    STRETCH,
    TIGHT,
    Card,
    Part,
    add,
    clear,
    column,
    holding,
    row,
    scrolling,
)
from afterword.ui.parts.notes import check_box, noted
from afterword.ui.parts.spans import SpanBox
from afterword.ui.parts.text import Label, day, dotted, short_path

_WHAT_IT_DOES = (
    ("sources", "It reads what you allow", "Your conversations with the agents that you choose, on this computer."),
    ("inbox", "You approve what it keeps", "It proposes lasting facts, each beside your own words."),
    ("agents", "Every agent remembers", "Tell one today, and the others know tomorrow. What you forget is erased."),
)


class Sheet(QWidget):
    def __init__(self, title: str, text: str, *parts: Part) -> None:
        super().__init__(accessibleName=title)
        heading = column(Label(title, bold=True, scale=1.45), Label(text, muted=True), spacing=TIGHT)
        body = scrolling(column(*parts, STRETCH, spacing=PADDING))
        self.setLayout(column(heading, body, spacing=PADDING, grow=body))


class Welcome(Sheet):
    def __init__(self) -> None:
        points = []
        for icon, title, text in _WHAT_IT_DOES:
            words = column(Label(title, bold=True), Label(text), spacing=2)
            points.append(row(Glyph(icon, 28), words, spacing=PADDING, grow=words))
        promise = "It needs no account or API key. Nothing is read or changed until you press Finish."
        card = Card(*points, spacing=PADDING + TIGHT)
        super().__init__("Welcome to Afterword", "One memory for all your AI agents.", card, Label(promise))


class Sources(Sheet):
    def __init__(self, found: SetupState) -> None:
        listed = [source for source in found.sources if source.found or source.enabled]
        self.boxes = {source.name: check_box(source.title, source.enabled) for source in listed}
        self.span = SpanBox()
        self.archive = check_box("Keep the conversations as a searchable archive", found.archive)
        rows = [noted(self.boxes[s.name], _source_note(s, found.file_stats.get(s.name, FileStats()))) for s in listed]
        none = "No agent’s conversations were found. Under Agents you can turn one on later, or import an export."
        archive = "You can then search them, and so can an agent that you allow. Otherwise only approved memories stay."
        super().__init__(
            "What should it learn from?",
            "These were found by their folders. No conversation has been opened.",
            Card(*rows) if rows else Card(Label(none)),
            *([row(Label("How far back", wrap=False), self.span, STRETCH, spacing=12)] if listed else []),
            noted(self.archive, archive),
        )


class Curator(Sheet):
    """Neither answer is preset, since a yes sends text and uses the person's plan."""

    def __init__(self, found: SetupState) -> None:
        self.own = QRadioButton("My own agent (recommended)")
        self.builtin = QRadioButton("The built-in curator")
        self._terms = column()
        builtin = noted(self.builtin, "It finds only what you state outright. Nothing leaves this computer.")
        choices = Card(noted(self.own, GAIN), builtin, spacing=GAP)
        super().__init__("Who proposes memories?", "Choose one. You can change it in Settings.", choices, self._terms)
        if found.own_agent is not None:
            (self.own if found.own_agent else self.builtin).setChecked(True)

    @property
    def answer(self) -> bool | None:
        return self.own.isChecked() if self.own.isChecked() or self.builtin.isChecked() else None

    def show_terms(self, terms: dict[str, str]) -> None:
        clear(self._terms)
        self._terms.addWidget(holding(terms_layout(terms, GAP)))
        self.setAccessibleDescription(" ".join(f"{title}: {text}" for title, text in terms.items()))


class Agents(Sheet):
    def __init__(self, found: SetupState, show_changes: Callable[[], object]) -> None:
        listed = [agent for agent in found.agents if agent.installed or agent.grant]
        self.boxes = {agent.name: check_box(agent.title, agent.grant is not None) for agent in listed}
        self.archive = check_box("Also let them read earlier conversations of the project they work in", False)
        kept = " Agents that are already connected keep what they have." * any(agent.grant for agent in listed)
        self.changes = button("Show the changes…", show_changes)
        note = Label("Afterword is added to each one’s settings, and a copy of those is kept.", muted=True)
        none = "No agent was found. Under Agents you can connect one later, or any MCP client."
        super().__init__(
            "Which agents get memory?",
            "Each gets the memories that you approve: personal ones, and its project’s. Never private ones.",
            Card(*self.boxes.values()) if listed else Card(Label(none)),
            *(
                [noted(self.archive, ARCHIVE_TERMS + kept), row(note, self.changes, spacing=12, grow=note)]
                if listed
                else []
            ),
        )
        self._granted = {agent.name for agent in listed if agent.grant}
        for box in self.boxes.values():
            box.toggled.connect(self._follow)
        self._follow()

    @property
    def added(self) -> frozenset[str]:
        return ticked(self.boxes) - self._granted

    def _follow(self) -> None:
        self.changes.setEnabled(bool(self.added))
        self.archive.setEnabled(bool(self.added))


class Extras(Sheet):
    def __init__(self, found: SetupState, *, login: bool) -> None:
        self.login = check_box("Start Afterword at login", login)
        self.account = check_box("Connect a Context Use account", bool(found.account))
        self.account.setEnabled(not found.account)
        account = (
            "Memories that you share then reach your other computers. "
            "After Finish you sign in, and choose what to share and whether your agents get what arrives."
        )
        rows = (
            noted(self.login, "It waits in the tray, and learns only while it runs."),
            noted(self.account, f"Connected to {found.account}." if found.account else account),
        )
        super().__init__("Two last choices", "You can change either later.", Card(*rows, spacing=PADDING))


class Summary(Sheet):
    def __init__(self) -> None:
        self._lines = column(spacing=12)
        self._remark = Label(muted=True)
        super().__init__("Ready", "This is what Finish does.", Card(self._lines), self._remark)

    def show_steps(self, lines: Sequence[str], remark: str) -> None:
        clear(self._lines)
        add(self._lines, *map(Label, lines or ["Nothing changes."]))
        self._remark.setText(remark)
        self.setAccessibleDescription(" ".join((*lines, remark)))


def ticked(boxes: dict[str, QCheckBox]) -> frozenset[str]:
    return frozenset(name for name, box in boxes.items() if box.isChecked())


def _source_note(source: SourceState, stats: FileStats) -> str:
    files = f"{counted(stats.files, 'file')}, {file_size(stats.size)}" if stats.files else "No conversations yet"
    return dotted(short_path(source.folder), files, f"Last used: {day(stats.changed_at)}" if stats.files else "")
