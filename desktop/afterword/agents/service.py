"""The agents' services, built from an app: what the socket answers, and the chores behind that."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from afterword.agents.events import Events, caller_of
from afterword.agents.gateway import Caller, Gateway
from afterword.agents.mailbox import Mailboxes
from afterword.agents.tools import Tools, status_text
from afterword.app import App
from afterword.domain.errors import UsageError
from afterword.store import ledger
from afterword.system.channel_server import Handler

_LEARNING_SECONDS = 20  # an MCP server gives the app 30
_WRITING_SECONDS = 0.5  # an agent may write a turn's last lines just after it runs the hook


class Agents:
    def __init__(self, app: App, *, with_model: bool = True) -> None:
        """With `with_model` off, recall searches by keyword only."""
        self._app = app
        self.gateway = Gateway(app.home, app.database, app.settings, (lambda: app.recall) if with_model else None)
        self.events = Events(self.gateway)
        self.tools = Tools(app, self.gateway)
        self.mailboxes = Mailboxes(app, self.tools)
        self._scan_at: float | None = None
        self._ended: set[tuple[str, str]] = set()

    def handlers(self, wake: Callable[[], None]) -> dict[str, Handler]:
        """`wake` wakes the chore that runs `capture_step`."""
        return {"hook": partial(self._on_hook, wake), "tool": partial(self.call_tool, wait=_LEARNING_SECONDS)}

    async def capture_step(self) -> float | None:
        """The running app's chore: read what hooks have announced, and batch the conversations that ended."""
        if self._scan_at is None:
            return None
        if (delay := self._scan_at - time.monotonic()) > 0:
            return delay
        ended, self._ended, self._scan_at = self._ended, set(), None
        await self._app.capture.scan(catch_up=False)
        for source, conversation in ended:
            await self._app.queue.batch_conversation(source, conversation)
        return None

    async def call_tool(self, request: dict[str, Any], wait: float = 0) -> str:
        """Answer an MCP server's call. It shares a ledger with any hook that its client has run since it started."""
        agent = request["agent"]
        conversation = await ledger.conversation_of(self._app.database, agent, request["client"], request["started_at"])
        conversation = conversation or request["conversation"]
        caller = Caller(agent, conversation, request["folder"], request["token"], request.get("deadline"))
        name, arguments = request["tool"], request["arguments"]
        match name:
            case "recall":
                return (await self.tools.recall(caller, **arguments)).text
            case "read_on":
                return (await self.tools.read_on(caller, **arguments)).text
            case "list_memories":
                return (await self.tools.list_memories(caller, **arguments)).text
            case "continue_conversation":
                return (await self.tools.continue_conversation(caller, **arguments, wait=wait)).text
            case "remember":
                return await self.tools.remember(caller, **arguments)
            case "forget":
                return await self.tools.forget(caller, **arguments)
            case "status":
                return status_text(await self.tools.status(caller))
        raise UsageError(f"The running app has no tool {name!r}.", "Quit Afterword and start it again.")

    async def _on_hook(self, wake: Callable[[], None], event: dict[str, Any]) -> str:
        if event["kind"] in ("turn", "flush", "compacting"):
            caller = caller_of(event)
            if event["kind"] != "turn":
                self._ended.add((caller.agent, caller.conversation))
            self._scan_at = self._scan_at or time.monotonic() + _WRITING_SECONDS
            wake()
        text = await self.events.answer(event)
        if event["kind"] == "start":
            self._app.embedder.warm_up()  # the first prompt follows
        return text
