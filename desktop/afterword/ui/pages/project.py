"""One project: where the work stopped, what it knows, its conversations, and what an agent gets there."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from afterword.conversations.listing import Filter, Overview
from afterword.domain.memories import Memory
from afterword.domain.scope import Project
from afterword.memory.projects import project_ref
from afterword.recall.last_work import Told, WorkLine
from afterword.recall.project_overview import Kind
from afterword.text.display import counted, shorten
from afterword.text.titles import plain_line
from afterword.text.words import normalise
from afterword.ui.list_page import ListPage
from afterword.ui.pages.memory_details import status_label
from afterword.ui.pages.project_briefing import BriefingCard
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import day, dotted, short_path
from afterword.ui.sections import Search

_AT_FIRST, _MORE = 5, 50  # rows of a section
_SAME_START = 30  # letters, by which a title is known to be the first request
_WORK, _NAMES, _CONVERSATIONS = "where the work stopped", "names", "conversations"
_LABELS: dict[str, str] = {
    Told.ASKED: "Asked",
    Told.UNANSWERED: "No answer",
    Told.REASON: "Found",
    Told.EDITS: "Edited",
}


class ProjectPage(ListPage):
    """`shell.show("project", ref)` opens it. A row's value is what opening that row does."""

    def build(self) -> None:
        self._ref = ""
        self._read = partial(self.shell.show, "conversations")
        self._project: Project | None = None
        self._limits: dict[str, int] = {}
        self.use_list(EntryList("What this project knows"))
        empty = EmptyState("projects", "Nothing is known yet", "What you approve for this project shows up here.")
        self._panel, self.briefing = ListPanel(self.list, empty), BriefingCard(self)
        self.corner_command("‹ All projects", ["Alt+Left", "Esc"], partial(self.shell.show, "projects"))
        self._copy = self.corner_command("Copy rules for AGENTS.md", ["Ctrl+Shift+C"], self._copy_rules)
        self.action("Open", ["Return", "Enter"], lambda open_row: open_row())
        self.body.addLayout(row(self._panel, self.briefing, spacing=12, grow=(1, 1)), 1)
        self.list.clicked.connect(self._on_clicked)

    def begin(self, action: str) -> None:
        if action != self._ref:
            self._ref, self._limits = action, {}
            self.title.clear()
            self.subtitle.clear()
            self.list.show_entries([])
            self.briefing.follow(None)
        self.reload()

    async def refresh(self) -> None:
        ref = self._ref
        self._project = project = next((p for p in await self.app.projects.all() if project_ref(p) == ref), None)
        if project is None:  # merged into another meanwhile
            if ref == self._ref and self.isVisible():
                self.shell.show("projects")
            return
        self.title.setText(shorten(project.name, 36))
        self.subtitle.setText(short_path(project.folder))
        overview = self.app.project_overview
        counts = await overview.counts(project)
        entries = self._section(_WORK, await self._work(await overview.last_work(project)))
        for kind in Kind:
            memories = await overview.memories(project, kind, self._limit(kind) + 1)
            entries += self._section(kind, list(map(self._memory, memories)), counts[kind])
        names = await overview.names(project, self._limit(_NAMES) + 1)
        entries += self._section(_NAMES, [self._name(*name) for name in names])
        talks = await self.app.conversations.page(Filter(project_id=project.id), limit=self._limit(_CONVERSATIONS) + 1)
        entries += self._section(_CONVERSATIONS, list(map(self._conversation, talks)))
        if ref == self._ref:
            self._copy.setEnabled(bool(counts[Kind.RULES]))
            self._panel.show_entries(entries)
            self.briefing.follow(project)  # last, since it takes longest

    def _limit(self, section: str) -> int:
        return self._limits.get(section, 1 if section == _WORK else _AT_FIRST)

    def _section(self, name: str, rows: Sequence[ListEntry], total: int = 0) -> list[ListEntry]:
        """`rows` has one more than is shown if there are more."""
        limit = self._limit(name)
        heading = ListEntry(name, name.capitalize(), corner=f"{total:,}" if total else "", heading=True)
        more = ListEntry(f"more {name}", "", "Show more…", value=partial(self._show_more, name, limit + _MORE))
        return [heading, *rows[:limit], *([more] if rows[limit:] else [])] if rows else []

    def _show_more(self, section: str, limit: int) -> None:
        self._limits[section] = limit
        self.list.choose(self.list.entries[self.list.currentIndex().row() - 1].key)  # Down then leads to the new rows
        self.reload()

    async def _work(self, lines: Sequence[WorkLine]) -> list[ListEntry]:
        """One row for each conversation, with its lines as parts."""
        talks = await self.app.conversations.of_messages(item.message_id for item, _ in lines if item.message_id)
        entries = []
        for name, group in groupby(lines, lambda line: line.item.conversation):
            said, kinds = zip(*group, strict=True)
            last = max(said, key=lambda line: line.said_at or 0)
            if talk := talks.get(last.message_id or 0):
                labels = [_LABELS.get(kind, kind.capitalize()) for kind in kinds]
                labels = [label * (label != before) for label, before in zip(labels, ["", *labels], strict=False)]
                is_request = normalise(said[0].text).startswith(normalise(talk.title)[:_SAME_START])
                entries.append(
                    ListEntry(
                        f"work {name}",
                        " ".join(line.text for line in said),
                        dotted("" if is_request else talk.title, source_title(talk.source), day(last.said_at)),
                        parts=tuple(zip(labels, (plain_line(line.text) for line in said), strict=True)),
                        value=partial(self._read, last.message_id or talk),
                    )
                )
        return entries

    def _memory(self, memory: Memory) -> ListEntry:
        about = dotted(status_label(memory), day(memory.said_at))
        show = partial(self.shell.show, "memories", memory)
        return ListEntry(memory.id, memory.text, about, lines=6, parts=memory.statement.parts, value=show)

    def _name(self, name: str, count: int) -> ListEntry:
        held = counted(count, "memory", "memories")
        return ListEntry(f"name {name}", name, corner=held, value=partial(self._read, Search(name)))

    def _conversation(self, talk: Overview) -> ListEntry:
        about = dotted(source_title(talk.source), counted(talk.messages, "message"), day(talk.ended_at))
        return ListEntry(talk.key, talk.title, about, lines=2, value=partial(self._read, talk))

    def _on_clicked(self) -> None:
        for entry in self.list.chosen:
            if entry.key.startswith("more "):
                entry.value()

    async def _copy_rules(self) -> None:
        if self._project and (text := await self.app.project_overview.rules_as_markdown(self._project)):
            self.copy(text, "Copied this project’s rules. Your personal ones are left out.")
