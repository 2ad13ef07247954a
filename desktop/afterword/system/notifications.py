"""Desktop notifications."""

from __future__ import annotations

import asyncio
import html
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from afterword.system.paths import resource
from afterword.text.display import one_line, shorten

if TYPE_CHECKING:
    from desktop_notifier import DesktopNotifier

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5
_TITLE_LENGTH = 200
_BODY_LENGTH = 600


@dataclass(frozen=True, slots=True)
class Notice:
    """All of it is plain text. Some desktops show no buttons, so a click must lead to the same."""

    title: str
    body: str
    on_click: Callable[[], object]
    buttons: tuple[tuple[str, Callable[[], object]], ...] = ()


class Notifier(Protocol):
    async def send(self, notice: Notice) -> bool:
        """Whether the desktop took it."""


class DesktopNotifications:
    """Connects on first use, so an app with nothing to say pays nothing."""

    def __init__(self) -> None:
        self._notifier: DesktopNotifier | None = None

    async def send(self, notice: Notice) -> bool:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await self._send(notice)
        except Exception as error:  # each system's backend has errors of its own
            log.warning("no desktop notification: %s", type(error).__name__)
            return False

    async def _send(self, notice: Notice) -> bool:
        from desktop_notifier import Button, Capability, DesktopNotifier, Icon

        if self._notifier is None:
            logging.getLogger("desktop_notifier").addHandler(logging.NullHandler())  # it logs what it was to show
            self._notifier = DesktopNotifier("Afterword", Icon(path=resource("icons", "afterword.png")))
        able = await self._notifier.get_capabilities()
        if Capability.TITLE not in able:
            return False
        buttons = notice.buttons or (() if Capability.ON_CLICKED in able else (("Open", notice.on_click),))
        body = shorten(notice.body, _BODY_LENGTH)
        dispatched: list[bool] = []
        await self._notifier.send(
            shorten(notice.title, _TITLE_LENGTH),
            html.escape(body, quote=False) if sys.platform == "linux" else body,  # there the body is markup
            buttons=[Button(one_line(text), on_pressed) for text, on_pressed in buttons],
            on_clicked=notice.on_click,
            on_dispatched=lambda: dispatched.append(True),
        )
        return bool(dispatched)
