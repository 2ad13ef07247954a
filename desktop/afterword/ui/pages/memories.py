"""Searching and editing what is kept: memories and attachments."""

from enum import IntEnum
from functools import partial

from PySide6.QtWidgets import QCheckBox, QMenu

from afterword.conversations.typeahead import find_memories
from afterword.domain.memories import Memory
from afterword.domain.review import Attachment, Origin
from afterword.domain.scope import PERSONAL, Scope
from afterword.memory.links import links_of, names_of
from afterword.privacy.erasing.targets import Target
from afterword.text.display import shorten
from afterword.ui.page import Page
from afterword.ui.pages.memory_details import MemoryDetails, status_label
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.attachments import attachment_entry, show_thumbnails
from afterword.ui.parts.commands import button_for
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.fields import SearchBox
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.layout import STRETCH, add, holding, menu_button, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, Offer
from afterword.ui.parts.scopes import ScopeBox, scope_name
from afterword.ui.parts.statements import in_lines, write_statement
from afterword.ui.parts.tabs import Tabs
from afterword.ui.parts.tasks import Refresher
from afterword.ui.parts.text import day, dotted, literal


class Tab(IntEnum):
    MEMORIES = 0
    ATTACHMENTS = 1


class MemoriesPage(Page):
    summary = "What your agents can recall, and where each thing came from."

    def build(self) -> None:
        self.tabs = Tabs("What to look through", "Memories", "Attachments")
        self.search = SearchBox("Search")
        self.scopes = ScopeBox(any_scope="All scopes")
        self.history = QCheckBox("Include replaced")
        self.list = EntryList("Results")
        self.panel = ListPanel(self.list, EmptyState("memories"))
        self._choose_next: str | None = None
        self._build_commands()
        self._details = Refresher(self.shell.tasks, self._show_details, self.show_error)
        show_thumbnails(self.app, self.list, self.shell.tasks, self.show_error)
        self.title_row.insertWidget(1, self.tabs)
        both = row(self.panel, self.details, spacing=12, grow=(4, 3))
        add(
            self.body,
            row(self.search, self.scopes, self.history, grow=self.search),
            both,
            self._attachment_bar,
            grow=both,
        )
        self.first_focus = self.search
        self.search.to_results.connect(self._go_to_results)
        for signal in (self.search.textChanged, self.scopes.currentIndexChanged, self.history.toggled):
            signal.connect(self._ask_again)
        self.tabs.currentChanged.connect(self._on_tab)
        self.list.wants_more.connect(self.reload)
        self.list.chosen_changed.connect(self._on_chosen)
        self.list.doubleClicked.connect(self._open_chosen)
        self._on_tab()

    def _build_commands(self) -> None:
        self._add = self.command("Add a memory…", ["Ctrl+N"], lambda: self.do(self._add_memory()))
        self._edit = self.command("Edit…", ["E", "F2"], lambda: self.do(self._edit_memory(self._chosen)), on=self.list)
        self._pin = self.command("Pin", ["P"], lambda: self.do(self._toggle_pin(self._chosen)), on=self.list)
        self._forget = self.command("Forget…", ["Del"], self._forget_chosen, on=self.list)
        self._view = self.command("Preview…", [], self._open_chosen, on=self.list)
        self._read = self.command("Show in its conversation", ["O"], self._read_chosen, on=self.list)
        self.command("Open", ["Return", "Enter"], self._open_chosen, on=self.list)
        self.list.offer(self._edit, self._pin, self._forget, self._view, self._read)
        self.corner.addWidget(button_for(self._add))
        self.forget_menu = QMenu(self)
        forget = menu_button("Forget", self.forget_menu)
        self.forget_menu.aboutToShow.connect(self._list_what_to_forget)
        self.details = MemoryDetails(button_for(self._edit), button_for(self._pin), STRETCH, forget)
        self.details.read.connect(self.shell.read)
        self.details.search.connect(self.shell.search)
        self._attachment_bar = holding(
            row(button_for(self._view), button_for(self._read), STRETCH, button_for(self._forget))
        )

    def step_tab(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % len(Tab))

    def reveal(self, memory: Memory) -> None:
        self.tabs.setCurrentIndex(Tab.MEMORIES)
        self.scopes.choose(None)
        self.history.setChecked(bool(memory.replaced_by))
        self.search.setText(memory.text)
        self._choose_next = memory.id
        self.reload()

    def _go_to_results(self) -> None:
        if self.list.entries:
            self.list.choose((self.list.chosen or self.list.entries)[0].key)
            self.list.setFocus()

    @property
    def _question(self) -> tuple[Tab, str, Scope | None, bool]:
        return Tab(self.tabs.currentIndex()), self.search.query, self.scopes.value, self.history.isChecked()

    @property
    def _chosen(self) -> Memory:
        memory: Memory = self.list.chosen[0].value
        return memory

    async def refresh(self) -> None:
        self.scopes.list_projects(await self.app.projects.all())
        tab, query, scope, history = question = self._question
        if tab is Tab.MEMORIES:
            entries = await self._memories(query, scope, history)
        else:
            entries = await self._attachments(query, scope)
        if question != self._question:
            return
        self._explain_emptiness(tab, narrowed=bool(query or scope))
        self.panel.show_entries(entries)
        self.details.setVisible(bool(entries) and tab is not Tab.ATTACHMENTS)
        self._attachment_bar.setVisible(bool(entries) and tab is Tab.ATTACHMENTS)
        if self._choose_next is not None and entries:
            _ = self.list.choose(self._choose_next) or self.list.choose(entries[0].key)
            self._choose_next = None
        self._details.now()

    async def _memories(self, query: str, scope: Scope | None, history: bool) -> list[ListEntry]:
        if query:
            find = partial(find_memories, self.app.database, query, scope=scope, history=history)
            found = await self.list.load_best(lambda limit: find(limit=limit))
        else:
            found = await self.list.load(partial(self.app.memories.page, scope=scope, history=history))
        return list(map(memory_entry, found))

    async def _attachments(self, query: str, scope: Scope | None) -> list[ListEntry]:
        kept = partial(self.app.attachments.kept, containing=query, scope=scope)
        return list(map(attachment_entry, await self.list.load(kept)))

    def _explain_emptiness(self, tab: Tab, *, narrowed: bool) -> None:
        explain = self.panel.empty.explain
        if narrowed and tab is Tab.MEMORIES and self.search.text().strip():
            offer = ("Search conversations", partial(self.shell.search, self.search.text()))
            explain("No memory matches", "Try other words, or look through what was said.", offer)
        elif narrowed:
            explain("Nothing matches", "Try other words or another scope.")
        elif tab is Tab.ATTACHMENTS:
            explain("No attachments yet", "Pictures and files that you keep in the inbox are kept here.")
        else:
            review: Offer = ("Open the inbox", partial(self.shell.show, "inbox"))
            step = review if self.shell.to_review else (self._add.text(), self._add.trigger)
            explain("No memories yet", "Approve some in the inbox, or add one of your own.", step)

    def _on_tab(self) -> None:
        tab = Tab(self.tabs.currentIndex())
        self.search.setPlaceholderText(f"Search {tab.name.lower()}")
        self.history.setVisible(tab is Tab.MEMORIES)
        self.list.show_entries([])
        self._on_chosen()
        self._ask_again()

    def _ask_again(self) -> None:
        self.list.start_over()
        self._choose_next = ""
        self.reload()

    def _on_chosen(self) -> None:
        item = self.list.chosen[0].value if self.list.chosen else None
        current = isinstance(item, Memory) and not item.replaced_by
        self._edit.setEnabled(current)
        self._pin.setEnabled(current)
        self._pin.setText("Unpin" if isinstance(item, Memory) and item.pinned else "Pin")
        self._forget.setEnabled(isinstance(item, Memory | Attachment))
        self._view.setEnabled(isinstance(item, Attachment))
        self._read.setEnabled(isinstance(item, Attachment) and item.message_id is not None)
        for action in (self._edit, self._pin, self._view, self._read):
            action.setVisible((action in (self._edit, self._pin)) == (self.tabs.currentIndex() == Tab.MEMORIES))
        self._details.now()

    async def _show_details(self) -> None:
        entry = next(iter(self.list.chosen), None)
        if entry and isinstance(entry.value, Memory):
            earlier, links = await self.app.memories.history(entry.key), await links_of(self.app.database, entry.value)
            kept = await self.app.conversations.named(e.conversation for e in entry.value.evidence if e.conversation)
            names = await names_of(self.app.database, entry.value)
            note = await self.app.accounts.note_on(entry.key)
            self.details.show_memory(entry.value, earlier, links, kept, names, note)
        else:
            self.details.show_memory(None, [])

    def _open_chosen(self) -> None:
        if self._view.isEnabled():
            self.do(preview(self.app, self, self.list.chosen[0].value))
        elif self._edit.isEnabled():
            self._edit.trigger()

    def _read_chosen(self) -> None:
        self.shell.read(self.list.chosen[0].value.message_id)

    async def _add_memory(self) -> None:
        save = partial(self.app.manual_edits.remember, origin=Origin.WINDOW)
        if added := await write_statement(self.app, self, "Add a memory", "", self.scopes.value or PERSONAL, save):
            self.tabs.setCurrentIndex(Tab.MEMORIES)
            self.search.clear()
            self.scopes.choose(None)
            self._choose_next = added

    async def _edit_memory(self, memory: Memory) -> None:
        async def save(text: str, scope: Scope) -> None:
            await self.app.manual_edits.edit(memory.id, Origin.WINDOW, text=text, scope=scope)

        await write_statement(self.app, self, "Edit this memory", in_lines(memory.statement), memory.scope, save)

    async def _toggle_pin(self, memory: Memory) -> None:
        await self.app.manual_edits.pin(memory.id, Origin.WINDOW, pinned=not memory.pinned)
        self._choose_next = memory.id

    def _forget_chosen(self) -> None:
        if isinstance(item := self.list.chosen[0].value, Attachment):
            self.do(self._forget_target(Target(attachments=(item.id,)), "this attachment"))
        else:
            self.do(self._forget_target(Target(memories=(item.id,)), "this memory"))

    def _list_what_to_forget(self) -> None:
        self.forget_menu.clear()
        if not self._forget.isEnabled():
            return
        memory = self._chosen
        self.forget_menu.addAction("This memory…", self._forget_chosen)
        conversations = {e.conversation: e.said_at for e in memory.evidence if e.conversation}
        targets = [
            (Target(conversation=name), f"the whole conversation ({day(said_at)})")
            for name, said_at in list(conversations.items())[-5:]
        ]
        if project := memory.scope.project:
            targets.append((Target.of_projects([project]), f"everything in project {shorten(project.name, 40)}"))
        for target, what in targets:
            action = self.forget_menu.addAction(literal(f"{what[0].upper()}{what[1:]}…"))
            action.triggered.connect(lambda *_, target=target, what=what: self.do(self._forget_target(target, what)))

    async def _forget_target(self, target: Target, what: str) -> None:
        if outcome := await ask_and_forget(self.app, self, self.progress, target, what):
            self.say(outcome)


def memory_entry(memory: Memory) -> ListEntry:
    about = dotted(status_label(memory), scope_name(memory.scope), day(memory.said_at))
    return ListEntry(memory.id, memory.text, about, parts=memory.statement.parts, value=memory)
