"""Projects: renaming, merging, ignoring and forgetting them."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QLineEdit

from afterword.domain.review import Origin
from afterword.domain.text import counted, shorten
from afterword.memory.project_merging import consequences, merge_projects
from afterword.memory.projects import ProjectState, project_ref
from afterword.ui.pages.page import Page, button_for
from afterword.ui.parts.dialogs import Dialog, confirm
from afterword.ui.parts.entries import Entry
from afterword.ui.parts.layout import STRETCH, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, ProgressLine
from afterword.ui.parts.scopes import named_scopes
from afterword.ui.parts.statements import agrees_to_forget
from afterword.ui.parts.tasks import Work
from afterword.ui.parts.text import day, dotted, short_path

_NAME_LENGTH = 60


class ProjectsPage(Page):
    summary = "A project is a repository or a folder. What is decided in one stays with the agents that work there."

    def build(self) -> None:
        self.list = EntryList("Projects")
        empty = EmptyState("projects", "No projects yet", "One appears with the first conversation in its folder.")
        self._panel = ListPanel(self.list, empty)
        self._progress = ProgressLine()
        rename = self._action("Rename…", ["E", "F2"], self._rename)
        self._merge = self._action("Merge into…", ["M"], self._merge_into)
        self._ignore = self._action("Ignore", ["I"], self._toggle_ignored)
        forget = self._action("Forget…", ["Del"], self._forget)
        self._actions = (rename, self._merge, self._ignore, forget)
        self._bar = holding(row(*map(button_for, self._actions[:-1]), STRETCH, button_for(forget)))
        self.body.addWidget(self._panel, 1)
        self.body.addWidget(self._bar)
        self.body.addWidget(self._progress)
        self.first_focus = self.list
        self.list.offer(*self._actions)
        self.list.doubleClicked.connect(lambda: rename.trigger())
        self.list.chosen_changed.connect(self._enable)
        self._enable()

    async def refresh(self) -> None:
        self._panel.show_entries(map(_entry, await self.app.projects.states()))

    def _action(self, text: str, keys: list[str], act: Callable[[ProjectState], Work]) -> QAction:
        return self.command(text, keys, lambda: self.do(act(self.list.chosen[0].value)), on=self.list)

    def _enable(self) -> None:
        chosen = self.list.chosen
        for action in self._actions:
            action.setEnabled(bool(chosen) and (action is not self._merge or len(self.list.entries) > 1))
        self._ignore.setText("Stop ignoring" if chosen and chosen[0].value.ignored else "Ignore")
        self._bar.setVisible(bool(self.list.entries))

    async def _rename(self, state: ProjectState) -> None:
        dialog, name = Dialog(self, "Rename this project", "Its folder is not touched.", verb="Save"), QLineEdit()
        name.setText(state.project.name)
        name.selectAll()
        dialog.form.addRow("&Name", name)
        name.setFocus()
        await dialog.ask(lambda: self.app.projects.rename(state.project, name.text(), Origin.WINDOW))

    async def _merge_into(self, state: ProjectState) -> None:
        merged, name = state.project, shorten(state.project.name, _NAME_LENGTH)
        scopes = named_scopes(await self.app.projects.all())
        others = [(label, scope.project) for label, scope in scopes if scope.project and scope.project.id != merged.id]
        dialog = Dialog(self, f"Merge {name}", "Both folders will stand for the project that you choose.", verb="Next")
        into = QComboBox()
        into.addItems([label for label, _ in others])
        dialog.form.addRow("&Into", into)
        into.setFocus()
        if not others or not await dialog.ask():
            return
        kept = others[into.currentIndex()][1]
        both = f"{name} into {shorten(kept.name, _NAME_LENGTH)}"
        notes = "\n\n".join([*await consequences(self.app.database, merged, kept), "There is no undo."])
        if await confirm(self, f"Merge {both}?", notes, "Merge"):
            with self._progress.showing("Merging"):
                await merge_projects(self.app.database, merged, kept, Origin.WINDOW)
            self.list.choose(project_ref(kept))
            self.say(f"Merged {both}.")

    async def _toggle_ignored(self, state: ProjectState) -> None:
        await self.app.projects.ignore(state.project, Origin.WINDOW, ignored=not state.ignored)
        self.say("Afterword learns from it again." if state.ignored else "What is stored stays until you forget it.")

    async def _forget(self, state: ProjectState) -> None:
        from afterword.forgetting.targets import Target

        target = Target(project=state.project.folder)
        what = f"everything in project {shorten(state.project.name, _NAME_LENGTH)}"
        if await agrees_to_forget(self.app, self, target, what):
            with self._progress.showing("Forgetting") as progress:
                await self.app.forgetting.forget(target, Origin.WINDOW, progress)
            self.say(f"Forgot {what}.")


def _entry(state: ProjectState) -> Entry:
    held = dotted(counted(state.memories, "memory", "memories"), counted(state.conversations, "conversation"))
    return Entry(
        project_ref(state.project),
        state.project.name,
        dotted(held, ", ".join(map(short_path, state.folders))),
        note="Ignored: nothing new is kept or learned." if state.ignored else "",
        corner=day(state.last_said_at) if state.last_said_at else "",
        value=state,
    )
