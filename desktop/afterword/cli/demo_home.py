"""The demo's throwaway home, with the bundled conversations laid out as the agents would have written them."""

import base64
import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from afterword.app import App
from afterword.cli.demo_curator import DemoCurator
from afterword.domain.review import Origin, Selection
from afterword.domain.time import DAY, HOUR, MINUTE, now, to_iso
from afterword.maintenance.setting_changes import note_answered
from afterword.system.options import EMBEDDING_MODEL, QUIET_SECONDS, REMINDERS
from afterword.system.paths import HOME_VARIABLE, Home, resource

Record = dict[str, Any]

# Any other variable might lead to an agent's real folder.
_KEPT = ("PATH", "LANG", "TZ", "TERM", "COLUMNS", "NO_COLOR", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "PYTHONPATH")
_KEPT_FOR_THE_DESKTOP = (
    "DISPLAY",
    "WAYLAND_",
    "XAUTHORITY",
    "DBUS_",
    "XDG_RUNTIME_DIR",
    "XDG_CURRENT",
    "QT_",
    "LC_",
    "LD_",
)


@contextmanager
def throwaway_home() -> Iterator[Home]:
    """Removes it afterwards, and puts back the environment that `fill_demo_home` changed."""
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="afterword-demo-") as folder:
        try:
            yield Home(Path(folder).resolve() / "afterword")
        finally:
            os.environ.clear()
            os.environ.update(environment)


async def fill_demo_home(app: App) -> None:
    """Move this process into the throwaway home, and learn there: the older conversations are already reviewed."""
    user_home = app.home.root.parent
    move_into(app.home)
    app.cleanup.push_async_callback(app.models.keys.remove_all)  # the keyring is the person's real one
    app.settings.set(EMBEDDING_MODEL, "off")  # nothing is downloaded
    app.settings.set(REMINDERS, False)
    app.settings.set(QUIET_SECONDS, 0)
    await note_answered(app)  # no model is called, so none is offered
    conversations = json.loads(resource("demo", "conversations.json").read_bytes())
    app.worker.curator = DemoCurator(app.curator, conversations)
    for agent in sorted({conversation["agent"] for conversation in conversations}):
        await app.capture.switch(agent, True, Origin.WINDOW)
    for reviewed in (True, False):
        for conversation in conversations:
            if conversation.get("reviewed", False) == reviewed:
                _write(user_home, conversation)
        await app.capture.scan()
        await app.worker.work_now()
        if reviewed:
            await app.review.approve(Selection(changes=await app.inbox.all_changes()), Origin.WINDOW)
    await app.indexer.catch_up()


def project_folder(app: App, name: str) -> Path:
    return app.home.root.parent / "code" / name


def move_into(home: Home) -> None:
    for name in list(os.environ):
        if name not in _KEPT and not name.startswith(_KEPT_FOR_THE_DESKTOP):
            del os.environ[name]
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE"), str(home.root.parent)) | {HOME_VARIABLE: str(home.root)})


def _write(user_home: Path, conversation: Record) -> None:
    folder, session = user_home / "code" / conversation["project"], str(uuid.uuid4())
    (folder / ".git").mkdir(parents=True, exist_ok=True)  # its own project, wherever the temporary folder is
    began = now() - conversation["days_ago"] * DAY - HOUR // 4
    turns = [
        ("assistant" if place % 2 else "user", text, to_iso(began + place * MINUTE))
        for place, text in enumerate(conversation["turns"])
    ]
    if conversation["agent"] == "codex":
        path = user_home / ".codex" / "sessions" / f"rollout-{session}.jsonl"
        records = _as_codex(turns, session, folder)
    else:
        path = user_home / ".claude" / "projects" / conversation["project"] / f"{session}.jsonl"
        records = _as_claude_code(turns, session, folder, conversation)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def _as_codex(turns: list[tuple[str, str, str | None]], session: str, folder: Path) -> Iterator[Record]:
    yield {"type": "session_meta", "payload": {"id": session, "cwd": str(folder)}}
    for role, text, when in turns:
        event = {"type": "user_message" if role == "user" else "agent_message", "message": text}
        yield {"type": "event_msg", "timestamp": when, "payload": event}


def _as_claude_code(
    turns: list[tuple[str, str, str | None]], session: str, folder: Path, conversation: Record
) -> Iterator[Record]:
    def record(kind: str, when: str | None, **fields: object) -> Record:
        ids = {"uuid": str(uuid.uuid4()), "sessionId": session}
        return {"type": kind, "timestamp": when, "cwd": str(folder), **ids, **fields}

    for role, text, when in turns:
        yield record(role, when, message={"role": role, "content": [{"type": "text", "text": text}]})
    if name := conversation.get("attachment"):
        image = {"type": "image/png", "base64": base64.b64encode(resource("demo", name).read_bytes()).decode()}
        named = {"type": "file", "filename": name, "content": {"type": "image", "file": image}}
        yield record("attachment", turns[-1][2], attachment=named)
    yield record("custom-title", None, customTitle=conversation["title"])
