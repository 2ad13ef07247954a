"""The window's pages. Each is imported when it is first shown."""

from typing import NamedTuple

# The sidebar's sections, each with its pages and the titles of their tabs. A section is named after its first page.
# `inbox` names the module, its icon and a `Problem.page`, and its class is `InboxPage`.
SECTIONS = {
    "inbox": {"inbox": "To review", "activity": "Activity", "decisions": "Decisions", "trends": "Over time"},
    "memories": {"memories": "Memories"},
    "conversations": {"conversations": "Conversations"},
    "projects": {"projects": "Projects"},
    "agents": {"agents": "Your agents", "imports": "Imports"},
    "settings": {"settings": "General", "rules": "Standing rules", "schedules": "Schedules", "accounts": "Account"},
}
# Each with its section. `project` has no tab: a row of `projects` opens it.
PAGES = {page: section for section, pages in SECTIONS.items() for page in pages} | {"project": "projects"}


class Search(NamedTuple):
    """What to ask of the page `conversations`."""

    phrase: str
    key: str = ""  # of the hit to open
