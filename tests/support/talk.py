"""Puts conversations into an app through its real import."""

import asyncio
import json
import uuid

from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.review import Origin, Selection


def turn(content, when="2026-03-01T12:00:00Z", *, role="user", conversation="talk", **fields):
    """One record of the plain history format. `cwd` gives it a project, and `name` a speaker."""
    record = {"role": role, "content": content, "timestamp": when, "conversation": conversation, **fields}
    return {key: str(value) for key, value in record.items() if value is not None}


def batch_of(*texts):
    """A text that starts with `>>` is the assistant's."""
    return Batch(
        tuple(
            Message(number, Role.ASSISTANT if text.startswith(">>") else Role.USER, text.removeprefix(">>"), 10**12)
            for number, text in enumerate(texts, 1)
        )
    )


def write_history(path, turns):
    path.write_text("".join(json.dumps(record) + "\n" for record in turns), encoding="utf-8")
    return path


async def say(app, *turns):
    path = write_history(app.home.root.parent / f"{uuid.uuid4().hex}.jsonl", turns)
    return await app.capture.import_paths([path])


async def learn(app, *turns):
    if turns:
        await say(app, *turns)
    return await app.worker.work_now()


async def approve_all(app):
    return await app.review.approve(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)


async def teach(app, *turns):
    """Import, learn, approve and index."""
    await learn(app, *turns)
    await approve_all(app)
    await app.indexer.catch_up()


async def eventually(condition, seconds=30):
    """Await until the function, plain or async, returns something true, and return that."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.02)
