"""The first run: a wizard that asks what to read and who gets memory. It is imported only when it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from afterword.ui.shell import Shell

# A row in any of these shows that the person has begun, in the window or with commands.
_SIGNS_OF_USE = ("decisions", "sources", "conversations", "memories")


async def is_due(shell: Shell) -> bool:
    signs = " OR ".join(f"EXISTS (SELECT 1 FROM {table})" for table in _SIGNS_OF_USE)
    return not shell.demo and not await shell.app.database.value(f"SELECT {signs}")


def begin(shell: Shell) -> None:
    """Open the wizard over the window, unless it is open."""
    from afterword.ui.first_run.wizard import run_wizard

    shell.show()
    if shell.window and (shell.setting_up is None or shell.setting_up.done()):
        shell.setting_up = shell.do(run_wizard(shell, shell.window))
