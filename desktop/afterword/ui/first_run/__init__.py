"""The first run: a wizard that asks what to read and who gets memory. It is imported only when it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from afterword.ui.shell import Shell

# A row in any of these shows that the person has begun, in the window or with commands.
_SIGNS_OF_USE = ("decisions", "sources", "conversations", "memories")


async def begin_if_due(shell: Shell) -> bool:
    """Whether the wizard opens. It shows the window itself when it closes."""
    signs = " OR ".join(f"EXISTS (SELECT 1 FROM {table})" for table in _SIGNS_OF_USE)
    if shell.demo or await shell.app.database.value(f"SELECT {signs}"):
        return False
    begin(shell)
    return True


def begin(shell: Shell) -> None:
    """Open the wizard, or raise it if it is open."""
    shell.show("sources")
