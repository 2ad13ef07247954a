"""Bare `afterword`: raise the running app, or start one. Qt is imported only to start one."""

from afterword.domain.errors import AfterwordError
from afterword.system import channel
from afterword.system.display import has_display
from afterword.system.paths import Home

_TIMEOUT_SECONDS = 3


def run(*, background: bool = False) -> int:
    home = Home.find()
    if channel.tell(home, "ping" if background else "show", timeout=_TIMEOUT_SECONDS):
        return 0
    if not has_display():
        raise AfterwordError(
            "There is no display to show Afterword on, but every command in `afterword --help` works without one."
        )
    from afterword.system.autostart import variables
    from afterword.ui.launch import launch

    variables.apply(home)
    return launch(home, background=background)
