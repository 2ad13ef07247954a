"""Searching and editing what is kept: memories and attachments."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QCheckBox

from afterword.conversations.typeahead import find_memories
from afterword.domain.memories import Memory
from afterword.domain.review import Attachment, Origin
from afterword.domain.scope import PERSONAL, Scope
from afterword.privacy.erasing.targets import Target
from afterword.text.display import shorten
from afterword.ui.list_page import ListPage
from afterword.ui.pages.memory_details import MemoryDetails, status_label
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.attachments import attachment_entry
from afterword.ui.parts.commands import Offer, button_for, menu_button, menu_of
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.fields import SearchBox
from afterword.ui.parts.layout import STRETCH, add, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.scopes import ScopeBox, scope_name
from afterword.ui.parts.statements import in_lines, write_statement
from afterword.ui.parts.tabs import Tabs
from afterword.ui.parts.text import day, dotted
from afterword.ui.sections import Search


class MemoriesPage(ListPage):
    summary = "What your agents can recall, and where each thing came from."

    def build(self) -> None:
        self.tabs = Tabs("What to look through", "Memories", "Attachments")
        self.search = SearchBox("Search", to_results=self._go_to_results)
        self.scopes = ScopeBox(any_scope="All scopes")
        self.history = QCheckBox("Include replaced")
        self.use_list(EntryList("Results"))
        self.panel = ListPanel(self.list, EmptyState("memories"))
        self._asked_for: list[str] = []  # the id of a memory to list, however far down it stands
        self._build_commands()
        self.title_row.insertWidget(1, self.tabs)
        question = row(self.search, self.scopes, self.history, grow=self.search)
        both = row(self.panel, self.details, spacing=12, grow=(4, 3))
        add(self.body, question, both, self._attachment_bar, grow=both)
        self.first_focus = self.search
        for signal in (self.search.textChanged, self.scopes.currentIndexChanged, self.history.toggled):
            signal.connect(self.ask_again)
        self.tabs.currentChanged.connect(self._on_tab)
        self._on_tab()

    def _build_commands(self) -> None:
        self._add = self.corner_command("Add a memory…", ["Ctrl+N"], self._add_memory)
        self._edit = self.action("Edit…", ["E", "F2"], self._edit_memory, _is_current)
        self._pin = self.action("Pin", ["P"], self._toggle_pin, _is_current)
        forget = self.action("Forget…", ["Del"], self._forget)
        self._view = self.action("Preview…", [], partial(preview, self.app, self))
        self._read = self.action(
            "Show in its conversation",
            ["O"],
            lambda attachment: self.shell.show("conversations", attachment.message_id),
            lambda item: isinstance(item, Attachment) and item.message_id,
        )
        self.command("Open", ["Return", "Enter"], self._open_chosen, on=self.list)
        forget_more = menu_button("Forget", menu_of(self, self._what_to_forget))
        self.details = MemoryDetails(self, button_for(self._edit), button_for(self._pin), STRETCH, forget_more)
        self._attachment_bar = holding(row(button_for(self._view), button_for(self._read), STRETCH, button_for(forget)))

    def step_tab(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())

    def begin(self, action: Memory) -> None:
        """Show this memory."""
        self.history.setChecked(bool(action.replaced_by))
        self._turn_to_memory(action.id)

    def _turn_to_memory(self, memory_id: str) -> None:
        """Not by a search for its words, which would stay in the box once it is forgotten."""
        self.tabs.setCurrentIndex(0)
        self.scopes.choose(None)
        self.search.clear()
        self._choose_next = self._asked_for = [memory_id]
        self.reload()

    def ask_again(self) -> None:
        self._asked_for = []
        super().ask_again()

    def _go_to_results(self) -> None:
        if self.list.entries:
            self.list.choose((self.list.chosen or self.list.entries)[0].key)
            self.list.setFocus()

    @property
    def _lists_memories(self) -> bool:
        return self.tabs.currentIndex() == 0

    @property
    def _question(self) -> tuple[bool, str, Scope | None, bool]:
        return self._lists_memories, self.search.query, self.scopes.value, self.history.isChecked()

    async def refresh(self) -> None:
        self.scopes.list_projects(await self.app.projects.all())
        of_memories, query, scope, history = question = self._question
        asked_for = self._asked_for
        entries = await (self._memories(query, scope, history) if of_memories else self._attachments(query, scope))
        if (question, asked_for) != (self._question, self._asked_for):
            return
        self._explain_emptiness(narrowed=bool(query or scope))
        self.panel.show_entries(entries)
        self.details.setVisible(bool(entries) and of_memories)
        self._attachment_bar.setVisible(bool(entries) and not of_memories)
        if self._choose_next is not None and entries:
            self.list.choose(*self._choose_next, entries[0].key)
            self._choose_next = None
        self.follow_choice()

    async def _memories(self, query: str, scope: Scope | None, history: bool) -> list[ListEntry]:
        if query:
            found = await find_memories(self.app.database, query, scope=scope, history=history, limit=self.list.wanted)
            return list(map(_entry, self.list.first_of(found)))
        listed = await self.list.load(partial(self.app.memories.page, scope=scope, history=history))
        missing = set(self._asked_for).difference(memory.id for memory in listed)
        return list(map(_entry, [*await self.app.memories.get_many(list(missing)), *listed]))

    async def _attachments(self, query: str, scope: Scope | None) -> list[ListEntry]:
        kept = partial(self.app.attachments.kept, containing=query, scope=scope)
        return list(map(attachment_entry, await self.list.load(kept)))

    def _explain_emptiness(self, *, narrowed: bool) -> None:
        explain = self.panel.empty.explain
        if self._lists_memories and self.search.query:
            offer = ("Search conversations", partial(self.shell.show, "conversations", Search(self.search.text())))
            explain("No memory matches", "Try other words, or look through what was said.", offer)
        elif narrowed:
            explain("Nothing matches", "Try other words or another scope.")
        elif not self._lists_memories:
            explain("No attachments yet", "Pictures and files that you keep in the inbox are kept here.")
        else:
            review: Offer = ("Open the inbox", partial(self.shell.show, "inbox"))
            step = review if self.shell.to_review else (self._add.text(), self._add.trigger)
            explain("No memories yet", "Approve some in the inbox, or add one of your own.", step)

    def _on_tab(self) -> None:
        self.search.setPlaceholderText("Search memories" if self._lists_memories else "Search attachments")
        for part in (self.history, self._edit, self._pin):
            part.setVisible(self._lists_memories)
        for part in (self._view, self._read):
            part.setVisible(not self._lists_memories)
        self.list.show_entries([])
        self.ask_again()

    def follow_choice(self) -> None:
        super().follow_choice()
        memory = self.chosen if isinstance(self.chosen, Memory) else None
        self._pin.setText("Unpin" if memory and memory.pinned else "Pin")
        self.details.follow(memory)

    def _open_chosen(self) -> None:
        (self._edit if self._lists_memories else self._view).trigger()

    async def _add_memory(self) -> None:
        save = partial(self.app.manual_edits.remember, origin=Origin.WINDOW)
        if added := await write_statement(self.app, self, "Add a memory", "", self.scopes.value or PERSONAL, save):
            self._turn_to_memory(added)

    async def _edit_memory(self, memory: Memory) -> None:
        async def save(text: str, scope: Scope) -> None:
            await self.app.manual_edits.edit(memory.id, Origin.WINDOW, text=text, scope=scope)

        words = in_lines(memory.statement)
        await write_statement(self.app, self, "Edit this memory", words, memory.scope, save, memory.id)

    async def _toggle_pin(self, memory: Memory) -> None:
        await self.app.manual_edits.pin(memory.id, Origin.WINDOW, pinned=not memory.pinned)
        self._choose_next = [memory.id]

    async def _forget(self, item: Memory | Attachment) -> None:
        if isinstance(item, Attachment):
            await self.forget(Target(attachments=(item.id,)), "this attachment")
        else:
            await self.forget(Target(memories=(item.id,)), "this memory")

    def _what_to_forget(self) -> Iterator[Offer]:
        def offer(target: Target, what: str) -> Offer:
            return f"{what[0].upper()}{what[1:]}…", self.doing(self.forget, target, what)

        if isinstance(memory := self.chosen, Memory):
            yield offer(Target(memories=(memory.id,)), "this memory")
            conversations = {e.conversation: e.said_at for e in memory.evidence if e.conversation}
            for name, said_at in list(conversations.items())[-5:]:
                yield offer(Target(conversation=name), f"the whole conversation ({day(said_at)})")
            if project := memory.scope.project:
                yield offer(Target.of_projects([project]), f"everything in project {shorten(project.name, 40)}")


def _is_current(item: object) -> bool:
    return isinstance(item, Memory) and not item.replaced_by


def _entry(memory: Memory) -> ListEntry:
    about = dotted(status_label(memory), scope_name(memory.scope), day(memory.said_at))
    return ListEntry(memory.id, memory.text, about, parts=memory.statement.parts, value=memory)
