"""Projects: opening, renaming, merging, splitting, ignoring and forgetting them."""

from PySide6.QtWidgets import QLineEdit

from afterword.domain.review import Origin
from afterword.memory.project_merging import consequences, merge_projects
from afterword.memory.project_splitting import NOTES, Split, default_name, split_options, split_project
from afterword.memory.projects import ProjectState, project_ref
from afterword.privacy.erasing.targets import Target
from afterword.text.display import counted, shorten
from afterword.ui.list_page import ListPage
from afterword.ui.parts.dialogs import Dialog, confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.forgetting import ask_and_forget, titled_lists
from afterword.ui.parts.lists import EntryList, TickList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.scopes import named_projects
from afterword.ui.parts.text import Label, day, dotted, short_path

_NAME_LENGTH = 60
_VISIBLE_ROWS = 8


class ProjectsPage(ListPage):
    summary = "A project is a repository or a folder. What is decided in one stays with the agents that work there."

    def build(self) -> None:
        empty = EmptyState("projects", "No projects yet", "One appears with the first conversation in its folder.")
        self.add_list(EntryList("Projects"), empty)
        self.add_action("Open", ["Return", "Enter"], lambda one: self.shell.show("project", project_ref(one.project)))
        self.add_action("Rename…", ["E", "F2"], self._rename)
        self.add_action("Merge…", ["M"], self._merge_into, lambda _: len(self.list.entries) > 1)
        self.add_action("Split…", ["S"], self._split_off)
        self._ignore = self.add_action("Ignore", ["I"], self._toggle_ignored)
        self.add_action("Forget…", ["Del"], self._forget, apart=True)

    async def refresh(self) -> None:
        states = sorted(await self.app.projects.states(), key=lambda state: -(state.last_said_at or 0))
        was_empty = not self.list.entries
        self.panel.show_entries(map(_entry, states))
        if was_empty and states:
            self.list.choose(self.list.entries[0].key)

    def follow_choice(self) -> None:
        super().follow_choice()
        self._ignore.setText("Stop ignoring" if self.chosen and self.chosen.ignored else "Ignore")

    async def _rename(self, state: ProjectState) -> None:
        dialog = Dialog(self, "Rename this project", "Its folder is not touched.", verb="Save")
        name = QLineEdit(state.project.name)
        name.selectAll()
        dialog.add_fields({"&Name": name}, focus=name)
        await dialog.ask(lambda: self.app.projects.rename(state.project, name.text(), Origin.WINDOW))

    async def _merge_into(self, state: ProjectState) -> None:
        merged, name = state.project, shorten(state.project.name, _NAME_LENGTH)
        projects = named_projects(await self.app.projects.all(), "Project ")
        others = [(one, text) for one, text in projects if one.id != merged.id]
        dialog = Dialog(self, f"Merge {name}", "Both folders will stand for the project that you choose.", verb="Next")
        into = Choice("Into", others)
        if state.suggestion:
            into.choose(state.suggestion.into)
        dialog.add_fields({"&Into": into}, focus=into)
        if not others or not await dialog.ask():
            return
        kept = into.value
        both = f"{name} into {shorten(kept.name, _NAME_LENGTH)}"
        notes = "\n\n".join([*await consequences(self.app.database, merged, kept), "There is no undo."])
        if await confirm(self, f"Merge {both}?", notes, "Merge"):
            with self.progress.showing("Merging"):
                await merge_projects(self.app.database, merged, kept, Origin.WINDOW)
            self.list.choose(project_ref(kept))
            self.say(f"Merged {both}.")

    async def _split_off(self, state: ProjectState) -> None:
        project = state.project
        options = await split_options(self.app.database, project)
        suggested, earlier = options.suggested, set(options.suggested.conversations)
        name = QLineEdit(placeholderText=default_name(project, suggested.remotes))
        remotes = TickList([(remote, remote in suggested.remotes) for remote in options.remotes], _VISIBLE_ROWS)
        remotes.itemChanged.connect(
            lambda: name.setPlaceholderText(default_name(project, remotes.ticked(options.remotes)))
        )
        rows = [(dotted(day(c.started_at), shorten(c.title, 100)), c in earlier) for c in options.conversations]
        conversations = TickList(rows, _VISIBLE_ROWS)
        text = "Tick what belongs to the other repository. It becomes a project of its own."
        notes = Label(" ".join(NOTES), muted=True)
        dialog = Dialog(self, f"Split {shorten(project.name, _NAME_LENGTH)}", text, notes, verb="Split", width=600)
        dialog.add_fields({"&Remotes": remotes, "&Conversations": conversations, "&Name": name})
        dialog.form.setRowVisible(remotes, bool(options.remotes))

        async def submit() -> None:
            split = Split(
                conversations.ticked(options.conversations), remotes.ticked(options.remotes), name.text().strip()
            )
            new = await split_project(self.app.database, project, split, Origin.WINDOW)
            self.say(f"Split {shorten(new.name, _NAME_LENGTH)} off. Merging the two undoes it.")

        await dialog.ask(submit)

    async def _toggle_ignored(self, state: ProjectState) -> None:
        await self.app.projects.ignore(state.project, Origin.WINDOW, ignored=not state.ignored)
        self.say("Afterword learns from it again." if state.ignored else "What is stored stays until you forget it.")

    async def _forget(self, state: ProjectState) -> None:
        contents = await self.app.projects.contents(state.project)
        target = Target.of_projects(contents.projects)
        what = f"everything in project {shorten(state.project.name, _NAME_LENGTH)}"
        notes = titled_lists(
            {
                "These projects lie in its folder, and go too": [project.name for project in contents.projects[1:]],
                "These stay, since they have a clone elsewhere too": [project.name for project in contents.shared],
            }
        )
        if await ask_and_forget(self.app, self, self.progress, target, what, *filter(None, [notes])):
            self.say(f"Forgot {what}.")


def _note(state: ProjectState) -> str:
    if outer := state.ignored_with:
        cause = "" if outer.id == state.project.id else f", as it lies in {short_path(outer.folder)}"
        return f"Ignored{cause}: nothing new is kept or learned."
    return f"{state.suggestion.reason} If they are one, merge them." if state.suggestion else ""


def _entry(state: ProjectState) -> ListEntry:
    held = dotted(counted(state.memories, "memory", "memories"), counted(state.conversations, "conversation"))
    return ListEntry(
        project_ref(state.project),
        state.project.name,
        dotted(held, ", ".join(map(short_path, state.folders)), ", ".join(state.remotes)),
        note=_note(state),
        corner=day(state.last_said_at) if state.last_said_at else "",
        value=state,
    )
