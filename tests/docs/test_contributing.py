"""The examples in CONTRIBUTING.md work as they stand."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from afterword.app import open_app
from afterword.capture.formats import READERS, SOURCES
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from afterword.store.schema import MIGRATIONS, migrations, open_database
from tests.support.captured import scan, texts
from tests.support.talk import write_history

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(encoding="utf-8")


def example(section):
    return re.search(rf"## {section}\n.*?```\w+\n(.*?)```", GUIDE, re.S)[1]


def defined_by(section):
    names = {}
    exec(example(section), names)
    return names


@pytest.fixture
def parrot_url():
    class Ready(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if asked["prompt"] else 400)
            self.end_headers()
            self.wfile.write(b'{"memories": []}')

    with HTTPServer(("127.0.0.1", 0), Ready) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


async def test_the_source(app, user_home, monkeypatch):
    reader = defined_by("Add a source")["READER"]
    monkeypatch.setitem(READERS, reader.name, reader)
    monkeypatch.setitem(SOURCES, reader.name, reader.live)
    said = {"parrot": 1, "chat": "a", "id": 7, "who": "user", "says": "I keep bees.", "at": "2026-03-01T10:00:00Z"}
    (chats := user_home / ".parrot" / "chats").mkdir(parents=True)
    write_history(chats / "a.jsonl", [said, said | {"id": 8, "who": "tool"}, said | {"id": 9, "at": "03/04/2026"}])
    report = await scan(app, "parrot")
    assert await texts(app) == ["I keep bees."]
    assert [skipped.line for skipped in report.skipped] == [3]


async def test_the_curator(app, parrot_url, monkeypatch):
    model = defined_by("Add a curator")["ParrotModel"](parrot_url, "grey", 0)
    monkeypatch.setattr(app.models, "chosen", lambda: model)
    assert await app.routing.test() == [model]


async def test_the_migration(home, tmp_path):
    async with open_app(home) as app:
        memory_id = await app.manual_edits.remember("Keeps bees", PERSONAL, Origin.SCRIPT)
    folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (folder / f"{max(migrations()) + 1:03}_labels.sql").write_text(example("Add a migration"))
    async with open_database(home, folder) as database, database.transaction() as tx:
        await tx.run("INSERT INTO labels VALUES (?, 'hobby')", (memory_id,))
        await tx.run("DELETE FROM memories")
        assert await tx.value("SELECT count(*) FROM labels") == 0
