"""The running app's side of its socket, which only this user can open."""

import asyncio
import json
import secrets
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any

from afterword.domain.errors import AfterwordError, UsageError
from afterword.system import channel
from afterword.system.chores import explained
from afterword.system.files import private_folder, write_atomically
from afterword.system.locks import hold
from afterword.system.paths import Home

# Takes the request's arguments, and returns something that JSON can hold.
Handler = Callable[[dict[str, Any]], Awaitable[object]]

_REQUEST_SECONDS = 10


@asynccontextmanager
async def serving(home: Home, handlers: Mapping[str, Handler]) -> AsyncIterator[None]:
    """Answer requests by verb. Hold the `app` lock first: this replaces any socket that is there."""
    path = channel.address(home)
    password = secrets.token_hex() if sys.platform == "win32" else ""
    visits: set[asyncio.Task[None]] = set()

    def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visit = asyncio.create_task(_visit(reader, writer, handlers, password))
        visits.add(visit)
        visit.add_done_callback(visits.discard)
        visit.add_done_callback(lambda _: writer.close())

    if not channel.is_ours(private_folder(path.parent)):
        raise AfterwordError(f"{path.parent} belongs to another user.", "Remove it, then start Afterword again.")
    path.unlink(missing_ok=True)
    if sys.platform == "win32":
        server = await asyncio.start_server(on_connection, "127.0.0.1", 0, limit=channel.MAX_LINE_BYTES)
        write_atomically(path, f"{server.sockets[0].getsockname()[1]} {password}".encode())
    else:
        server = await asyncio.start_unix_server(on_connection, path, limit=channel.MAX_LINE_BYTES)
        path.chmod(0o600)
    try:
        async with hold(home, channel.PORT_LOCK) if sys.platform == "win32" else nullcontext():
            yield
    finally:
        server.close()
        with suppress(OSError):  # on Windows, while a hook reads it
            path.unlink()
        for visit in visits:
            visit.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
        await server.wait_closed()


async def _visit(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, handlers: Mapping[str, Handler], password: str
) -> None:
    with suppress(OSError, ValueError):
        async with asyncio.timeout(_REQUEST_SECONDS):
            request = json.loads(await reader.readline())
        if isinstance(request, dict) and secrets.compare_digest(ascii(request.get("password")), ascii(password)):
            writer.write(json.dumps(await _answer(request, handlers)).encode() + b"\n")
            await writer.drain()


async def _answer(request: dict[str, Any], handlers: Mapping[str, Handler]) -> dict[str, object]:
    verb = str(request.get("verb"))
    try:
        if verb not in handlers:
            raise UsageError(f"The running app does not know {verb!r}.", "Quit Afterword and start it again.")
        return {"result": await handlers[verb](request.get("arguments") or {})}
    except Exception as error:
        failure = explained("A request to the app", error)
        return {"error": {"title": failure.title, "action": failure.action}}
