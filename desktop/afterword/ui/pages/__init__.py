"""The window's pages, in the order of its sidebar. Each is imported when it is first shown."""

from typing import NamedTuple


class Listing(NamedTuple):
    name: str  # of its module here and its icon, and what `Problem.page` holds
    title: str
    page_class: str


PAGES = (
    Listing("inbox", "Inbox", "InboxPage"),
    Listing("memories", "Memories", "MemoriesPage"),
    Listing("activity", "Activity", "ActivityPage"),
    Listing("sources", "Sources", "SourcesPage"),
    Listing("projects", "Projects", "ProjectsPage"),
    Listing("agents", "Agents", "AgentsPage"),
    Listing("accounts", "Accounts", "AccountsPage"),
    Listing("rules", "Rules", "RulesPage"),
    Listing("schedules", "Schedules", "SchedulesPage"),
    Listing("settings", "Settings", "SettingsPage"),
)
