"""What was decided, and where."""

from collections.abc import Sequence
from functools import partial

from afterword.domain.review import Origin
from afterword.store.decisions import Decision, past_decisions
from afterword.ui.list_page import ListPage
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.text import day_and_time

_ORIGINS = {
    Origin.WINDOW: "in this window",
    Origin.TERMINAL: "in a terminal",
    Origin.SCRIPT: "by a script",
    Origin.RULE: "by a standing rule",
}


class DecisionsPage(ListPage):
    summary = "Each approval, rejection and edit, with where it was made."

    def build(self) -> None:
        empty = EmptyState("activity", "No decisions yet", "The first shows here once you review something.")
        self.add_list(EntryList("Decisions"), empty)

    async def refresh(self) -> None:
        self.panel.show_entries(_entries(await self.list.load(partial(past_decisions, self.app.database))))


def _entries(decisions: Sequence[Decision]) -> list[ListEntry]:
    entries: dict[str, ListEntry] = {}
    for decision in reversed(decisions):
        key = f"{decision.at} {decision.verb} {decision.about}"
        while key in entries:
            key += "+"
        how = f"{decision.verb.capitalize()} {_ORIGINS[decision.origin]}"
        scripted = decision.origin is Origin.SCRIPT
        about = decision.about[:1].upper() + decision.about[1:] if decision.verb.endswith("rule") else decision.about
        entries[key] = ListEntry(
            key,
            about or "Something that has since been erased",
            detail="" if scripted else how,
            warning=how if scripted else "",
            corner=day_and_time(decision.at),
            lines=2,
        )
    return list(reversed(entries.values()))
