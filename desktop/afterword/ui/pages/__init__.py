"""The window's pages, in the order of its sidebar. Each is imported when it is first shown."""

# `inbox` names the module, its icon and a `Problem.page`. Its title is "Inbox", and its class `InboxPage`.
PAGES = ("inbox", "memories", "activity", "sources", "projects", "agents", "accounts", "rules", "schedules", "settings")
