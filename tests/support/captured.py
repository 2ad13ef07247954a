"""Looks at what capture has read or stored."""

from afterword.capture.batches import Task
from afterword.capture.history_export import exported_messages
from afterword.capture.reading import read_tasks
from afterword.capture.redaction import Masker
from afterword.domain.review import Origin


async def scan(app, *sources):
    for source in sources:
        await app.capture.switch(source, True, Origin.SCRIPT)
    return await app.capture.scan()


async def texts(app, role=None):
    return await app.database.column("SELECT text FROM messages WHERE role = ifnull(?, role) ORDER BY id", (role,))


async def exported(app):
    return [record async for record in exported_messages(app.database)]


def bytes_in(home):
    return b"".join(path.read_bytes() for path in home.root.rglob("*") if path.is_file())


class Read:
    """A file as an import reads it, or as a scan of `source` does, without a database."""

    def __init__(self, path, source=None, position=None):
        batches = list(
            read_tasks([Task(str(path), path.stat().st_size, source, "stamp", position, True)], Masker(), False)
        )
        self.threads = [thread for batch in batches for thread, messages in batch.messages for _ in messages]
        self.messages = [message for batch in batches for _, messages in batch.messages for message in messages]
        self.texts = [message.text for message in self.messages]
        self.skipped = [skipped for batch in batches for skipped in batch.skipped]
        self.position = batches[-1].cursors[-1].position if source else None
