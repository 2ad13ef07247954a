"""Standing rules: decisions that are made once."""

from PySide6.QtWidgets import QComboBox

from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.memory.rules import About, Action, Rule
from afterword.ui.page import Page, button_for
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.scopes import named_scopes
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import Label

_ACTIONS = {Action.ASK: "Ask me", Action.APPROVE: "Approve", Action.IGNORE: "Ignore"}
_EFFECTS = {
    (About.CHANGES, Action.ASK): "Proposed memories wait in the inbox.",
    (About.CHANGES, Action.APPROVE): "Proposed memories are kept without asking.",
    (About.CHANGES, Action.IGNORE): "Nothing is learned, and the conversations are not kept.",
    (About.ATTACHMENTS, Action.ASK): "Attachments wait in the inbox.",
    (About.ATTACHMENTS, Action.APPROVE): "Attachments are kept without asking.",
    (About.ATTACHMENTS, Action.IGNORE): "Attachments are deleted without asking.",
    (About.SENDING, Action.ASK): "Text waits in the inbox before it goes to a model on another computer.",
    (About.SENDING, Action.APPROVE): "Text goes to {destination} without asking.",
    (About.SENDING, Action.IGNORE): "Nothing is sent: the built-in curator learns these.",
}

Target = tuple[str | None, Project | None]


class RulesPage(Page):
    summary = "Decide once. A project’s rule beats a source’s, which beats the rule for everything."

    def build(self) -> None:
        self.list = EntryList("Standing rules")
        empty = EmptyState(
            "rules",
            "Afterword asks about everything",
            "Add a rule to approve what comes from a source that you trust, or to ignore a project altogether.",
        )
        self._panel = ListPanel(self.list, empty)
        add = self.command("Add a rule…", ["Ctrl+N"], lambda: self.do(self._write(None)))
        self._change = self.command("Change…", ["E", "Return", "Enter"], self._change_chosen, on=self.list)
        self._remove = self.command("Remove", ["Del"], self._remove_chosen, on=self.list)
        self._bar = holding(row(button_for(self._change), button_for(self._remove), STRETCH))
        self.corner.addWidget(button_for(add))
        self.body.addWidget(self._panel, 1)
        self.body.addWidget(self._bar)
        self.first_focus = self.list
        self.list.offer(self._change, self._remove)
        self.list.doubleClicked.connect(self._change_chosen)
        self.list.chosen_changed.connect(self._enable)
        self._enable()

    async def refresh(self) -> None:
        self._panel.show_entries(map(_entry, await self.app.rules.all()))

    def _enable(self) -> None:
        self._change.setEnabled(bool(self.list.chosen))
        self._remove.setEnabled(bool(self.list.chosen))
        self._bar.setVisible(bool(self.list.entries))

    def _change_chosen(self) -> None:
        for entry in self.list.chosen:
            self.do(self._write(entry.value))

    def _remove_chosen(self) -> None:
        self.do(self.app.rules.remove(self.list.chosen[0].key, Origin.WINDOW))

    async def _targets(self) -> list[tuple[str, Target]]:
        sources = [(source_title(name), (name, None)) for name in await self.app.source_names()]
        scopes = named_scopes(await self.app.projects.all())
        projects = [(name, (None, scope.project)) for name, scope in scopes if scope.project]
        return [("Everything", (None, None)), *sources, *projects]

    async def _write(self, rule: Rule | None) -> None:
        targets = [(_target_name(rule), (rule.source, rule.project))] if rule else await self._targets()
        abouts = [rule.about] if rule else list(About)
        title = "Change this rule" if rule else "Add a rule"
        dialog = Dialog(self, title, "It applies to what is learned from now on.", verb="Save")
        where, about, action, effect = QComboBox(), QComboBox(), QComboBox(), Label(muted=True)
        where.addItems([name for name, _ in targets])
        about.addItems([one.capitalize() for one in abouts])
        action.addItems(list(_ACTIONS.values()))
        action.setCurrentText(_ACTIONS[rule.action if rule else Action.ASK])

        def written() -> Rule:
            return Rule(
                abouts[about.currentIndex()], list(_ACTIONS)[action.currentIndex()], *targets[where.currentIndex()][1]
            )

        for label, box in (("&For", where), ("A&bout", about), ("&Always", action)):
            dialog.form.addRow(label, box)
            box.setEnabled(box.count() > 1)
            box.currentIndexChanged.connect(lambda: effect.setText(_effect(written())))
        dialog.form.addRow("", effect)
        effect.setText(_effect(written()))
        (action if rule else where).setFocus()
        await dialog.ask(lambda: self.app.set_rule(written(), Origin.WINDOW))


def _target_name(rule: Rule) -> str:
    return f"Project {rule.project.name}" if rule.project else source_title(rule.source or "Everything")


def _effect(rule: Rule) -> str:
    return _EFFECTS[rule.about, rule.action].format(destination=rule.destination or "the model that is chosen now")


def _entry(rule: Rule) -> ListEntry:
    verb = "ask about" if rule.action is Action.ASK else rule.action
    return ListEntry(rule.ref, f"{_target_name(rule)}: {verb} {rule.about}", _effect(rule), value=rule)
