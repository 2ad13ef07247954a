"""The listener on 127.0.0.1 that the browser comes back to at the end of a sign-in."""

import asyncio
import html
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

_REQUEST_SECONDS = 10
_FAREWELL_SECONDS = 1
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Afterword</title>
<meta name="color-scheme" content="light dark">
<body style="font: 1.1rem/1.5 system-ui, sans-serif; max-width: 32rem; margin: 20vh auto; padding: 0 1rem">
<h1 style="font-size: 1.5rem">{heading}</h1><p>{text}</p></body></html>
"""


@dataclass(frozen=True, slots=True)
class Answer:
    heading: str
    text: str
    status: str = "200 OK"


STRAY = Answer("Nothing is here", "This is not the sign-in that Afterword is waiting for.", "404 Not Found")


@asynccontextmanager
async def listening(listener: socket.socket, answer: Callable[[str], Awaitable[Answer]]) -> AsyncIterator[None]:
    """`answer` gets the path and query of each GET."""
    visits: set[asyncio.Task[None]] = set()
    answering: set[asyncio.StreamWriter] = set()

    async def visit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_REQUEST_SECONDS):
                method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split(" ", 2)
            answering.add(writer)
            writer.write(_response(await answer(target) if method == "GET" else STRAY))
            await writer.drain()
        answering.discard(writer)

    def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visits.add(task := asyncio.create_task(visit(reader, writer)))
        task.add_done_callback(visits.discard)
        task.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(on_connection, sock=listener)
    try:
        yield
    finally:
        server.close()
        if answering:
            await asyncio.wait(visits, timeout=_FAREWELL_SECONDS)
        for task in visits:  # browsers open spare connections, and say nothing on them
            task.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
        await server.wait_closed()


def _response(answer: Answer) -> bytes:
    body = _PAGE.format(heading=html.escape(answer.heading), text=html.escape(answer.text)).encode()
    head = (
        f"HTTP/1.1 {answer.status}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n"
        "Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + body
