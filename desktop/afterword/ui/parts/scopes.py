"""Choosing who a memory is for."""

from collections.abc import Sequence

from PySide6.QtCore import Qt

from afterword.domain.scope import PERSONAL, PRIVATE, Project, Scope, ScopeKind
from afterword.text.display import shorten
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.text import Label, tooltip

AUDIENCES = {
    ScopeKind.PERSONAL: "Every agent gets it, everywhere.",
    ScopeKind.PROJECT: "Only agents that work in this project get it.",
    ScopeKind.PRIVATE: "Only you see it, unless you grant an agent private memories.",
}


def scope_name(scope: Scope) -> str:
    return f"Project {scope.label}" if scope.project else scope.label


def named_projects(projects: Sequence[Project], prefix: str = "") -> list[tuple[Project, str]]:
    """Those with one name are told apart by their folders."""
    names = [project.name for project in projects]
    return [(p, shorten(prefix + p.name, 60) + f" ({p.folder})" * (names.count(p.name) > 1)) for p in projects]


def named_scopes(projects: Sequence[Project]) -> list[tuple[Scope, str]]:
    named = [(Scope.of(project), name) for project, name in named_projects(projects, "Project ")]
    return [(PERSONAL, PERSONAL.label), (PRIVATE, PRIVATE.label), *named]


class ScopeBox(Choice[Scope | None]):
    def __init__(self, projects: Sequence[Project] = (), *, any_scope: str = "") -> None:
        """`any_scope` is the text of a first entry that stands for none."""
        super().__init__("Scope", letters=14)
        self._first = [(None, any_scope)] if any_scope else []
        self.list_projects(projects)

    def choose(self, value: Scope | None) -> None:
        """A project may have been renamed since."""
        same = (one for one, _ in self.choices if one and value and one.project and one.project_id == value.project_id)
        super().choose(next(same, value))

    def list_projects(self, projects: Sequence[Project]) -> None:
        self.offer([*self._first, *named_scopes(projects)])
        for row, (scope, _) in enumerate(self.choices):
            if scope and scope.project:
                self.setItemData(row, tooltip(scope.project.folder), Qt.ItemDataRole.ToolTipRole)

    def audience(self) -> Label:
        """A line that says who gets what has the chosen scope."""
        line = Label(AUDIENCES[(self.value or PERSONAL).kind], muted=True)
        self.currentIndexChanged.connect(lambda: line.setText(AUDIENCES[(self.value or PERSONAL).kind]))
        return line
