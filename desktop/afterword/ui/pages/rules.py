"""Standing rules: decisions that are made once."""

from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.memory.rules import About, Action, Rule
from afterword.ui.list_page import ListPage
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.scopes import named_projects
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


class RulesPage(ListPage):
    summary = "Decide once. A project’s rule beats a source’s, which beats the rule for everything."

    def build(self) -> None:
        empty = EmptyState(
            "rules",
            "Afterword asks about everything",
            "Add a rule to approve what comes from a source that you trust, or to ignore a project altogether.",
        )
        self.add_list(EntryList("Standing rules"), empty)
        self.add_action("Change…", ["E", "Return", "Enter"], self._write)
        self.add_action("Remove", ["Del"], lambda rule: self.app.rules.remove(rule.ref, Origin.WINDOW))
        self.corner_command("Add a rule…", ["Ctrl+N"], self._write)

    async def refresh(self) -> None:
        self.panel.show_entries(map(_entry, await self.app.rules.all()))

    async def _targets(self) -> list[tuple[Target, str]]:
        sources = [((name, None), source_title(name)) for name in await self.app.source_names()]
        projects = [((None, one), name) for one, name in named_projects(await self.app.projects.all(), "Project ")]
        return [((None, None), "Everything"), *sources, *projects]

    async def _write(self, rule: Rule | None = None) -> None:
        where = Choice("For", [((rule.source, rule.project), _target_name(rule))] if rule else await self._targets())
        about = Choice("About", [(one, one.capitalize()) for one in ([rule.about] if rule else About)])
        action, effect = Choice("Always", _ACTIONS.items()), Label(muted=True)
        action.choose(rule.action if rule else Action.ASK)
        title = "Change this rule" if rule else "Add a rule"
        dialog = Dialog(self, title, "It applies to what is learned from now on.", verb="Save")

        def written() -> Rule:
            return Rule(about.value, action.value, *where.value)

        dialog.add_fields(
            {"&For": where, "A&bout": about, "&Always": action, "": effect}, focus=action if rule else where
        )
        for box in (where, about, action):
            box.setEnabled(box.count() > 1)
            box.currentIndexChanged.connect(lambda: effect.setText(_effect(written())))
        effect.setText(_effect(written()))
        await dialog.ask(lambda: self.app.set_rule(written(), Origin.WINDOW))


def _target_name(rule: Rule) -> str:
    return f"Project {rule.project.name}" if rule.project else source_title(rule.source or "Everything")


def _effect(rule: Rule) -> str:
    return _EFFECTS[rule.about, rule.action].format(destination=rule.destination or "the model that is chosen now")


def _entry(rule: Rule) -> ListEntry:
    verb = "ask about" if rule.action is Action.ASK else rule.action
    return ListEntry(rule.ref, f"{_target_name(rule)}: {verb} {rule.about}", _effect(rule), value=rule)
