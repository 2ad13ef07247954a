"""Writes conversations as OpenClaw, OpenCode and Gemini CLI do, where a scan of that HOME finds them."""

import base64
import json
import sqlite3
import uuid
from contextlib import closing
from itertools import count

import zstandard

from afterword.domain.time import now, to_iso
from tests.support.transcripts import QUESTION

_ticks = count()


def moment():
    return now() + next(_ticks)  # no two alike


def encoded(content):
    return base64.b64encode(content).decode()


def write_json(path, value, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.write(json.dumps(value, ensure_ascii=False, indent=None if mode == "a" else 2) + "\n")
    return path


def run_sql(path, sql, *parameters):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("PRAGMA synchronous = OFF")
        store.execute(sql, parameters) if parameters else store.executescript(sql)


class OpenClawSession:
    source = "openclaw"

    def __init__(self, user_home, key="agent:main:main", *, legacy=False):
        self.id, self.legacy, self._seq = str(uuid.uuid4()), legacy, count()
        self.root = user_home / ".openclaw"
        agent = self.root / "agents" / "main"
        self.path = agent / "sessions" / f"{self.id}.jsonl" if legacy else agent / "agent" / "openclaw-agent.sqlite"
        if legacy:
            index = self.path.with_name("sessions.json")
            write_json(index, (json.loads(index.read_text()) if index.exists() else {}) | {key: {"sessionId": self.id}})
        else:
            run_sql(
                self.path,
                """CREATE TABLE IF NOT EXISTS session_windows (session_id, session_key);
                   CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks (session_id, generation);
                   CREATE TABLE IF NOT EXISTS transcript_events
                       (session_id, seq, event_json, event_zstd, created_at)""",
            )
            run_sql(self.path, "INSERT INTO session_windows VALUES (?, ?)", self.id, key)
        self.event("session", id=self.id, cwd="/home/alex/garden")

    def event(self, kind, **fields):
        self.last = {"type": kind, "id": uuid.uuid4().hex[:8], "parentId": None, "timestamp": to_iso(now()), **fields}
        return self.write(self.last)

    def write(self, event):
        text = json.dumps(event)
        if self.legacy:
            write_json(self.path, event, "a")
        else:
            cells = (None, zstandard.compress(text.encode())) if len(text) > 1024 else (text, None)
            row = (self.id, next(self._seq), *cells, moment())
            run_sql(self.path, "INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", *row)
        return self

    def user(self, text, *, image=None, provenance=None, **marks):
        if image:
            (self.root / "media" / "inbound").mkdir(parents=True, exist_ok=True)
            (self.root / "media" / "inbound" / "a.png").write_bytes(image)
            marks["media"] = [{"url": "media://inbound/a.png", "contentType": "image/png"}]
        origin = {"provenance": {"kind": provenance}} if provenance else {}
        return self.event("message", message={"role": "user", "content": text, "__openclaw": marks, **origin})

    def assistant(self, text):
        return self.event("message", message={"role": "assistant", "content": [{"type": "text", "text": text}]})

    def answer(self, text):
        call = {
            "type": "toolCall",
            "id": "c1",
            "name": "ask_user",
            "arguments": {"questions": [{"id": "q", **QUESTION}]},
        }
        details = {"status": "answered", "answers": {"answers": {"q": [text]}}}
        self.event("message", message={"role": "assistant", "content": [call]})
        return self.event(
            "message", message={"role": "toolResult", "toolCallId": "c1", "content": [], "details": details}
        )


class OpenCodeSession:
    """`store` is 1 or 2 for a database, or "files"."""

    source = "opencode"

    def __init__(self, user_home, store=1, *, parent=None):
        self.id, self.store = f"ses_{moment()}", store
        self.folder = user_home / ".local" / "share" / "opencode"
        self.path = self.folder / "opencode.db"
        if store == "files":
            self.path = self.folder / "storage" / "session" / "global" / f"{self.id}.json"
            write_json(self.path, {"id": self.id, "parentID": parent, "directory": "/home/alex/garden"})
            return
        table, times = "session" if store == 1 else "session_v2", "time_created, time_updated"
        run_sql(
            self.path,
            f"""CREATE TABLE IF NOT EXISTS {table} (id, parent_id, directory, title, time_created);
                CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, {times}, data);
                CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, {times}, data);
                CREATE TABLE IF NOT EXISTS session_message (id PRIMARY KEY, session_id, type, seq, {times}, data)""",
        )
        run_sql(self.path, f"INSERT INTO {table} VALUES (?, ?, '/home/alex/garden', '', ?)", self.id, parent, moment())

    def message(self, role, parts, at=None, *, completed=True):
        """With the time of an earlier one, that one changes in place."""
        self.at = at = at or moment()
        name = f"msg_{at}{self.id}"
        data = {"id": name, "role": role, "time": {"created": at, "completed": completed and role != "user" and at}}
        if self.store == 2:
            words = {"content": parts} if role != "user" else {"text": "".join(p.get("text", "") for p in parts)}
            files = [{"mime": "image/png", "data": p["url"].partition(",")[2]} for p in parts if "url" in p]
            row = (name, self.id, role, at, at, moment(), json.dumps({**data, **words, "files": files}))
            run_sql(self.path, "REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        elif self.store == 1:
            row = (name, self.id, at, moment(), json.dumps(data))
            run_sql(self.path, "REPLACE INTO message VALUES (?, ?, ?, ?, ?)", *row)
            for number, part in enumerate(parts):
                row = (f"{name}{number}", name, self.id, at, moment(), json.dumps(part))
                run_sql(self.path, "REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", *row)
        else:
            write_json(self.folder / "storage" / "message" / self.id / f"{name}.json", data)
            for number, part in enumerate(parts):
                write_json(self.folder / "storage" / "part" / name / f"prt_{number}.json", part)
        return self

    def user(self, text, at=None, *, image=None):
        files = [{"type": "file", "url": f"data:image/png;base64,{encoded(image)}"}] if image else []
        return self.message("user", [*files, *([{"type": "text", "text": text}] if text else [])], at)

    def assistant(self, text, at=None, *, completed=True):
        return self.message("assistant", [{"type": "text", "text": text}], at, completed=completed)

    def answer(self, text):
        result = "structured" if self.store == 2 else "metadata"
        return self.tool(
            "question", status="completed", input={"questions": [QUESTION]}, **{result: {"answers": [[text]]}}
        )

    def refusal(self, text):
        error = f"The user rejected permission to use this specific tool call with the following feedback: {text}"
        return self.tool("bash", status="error", error={"message": error} if self.store == 2 else error)

    def tool(self, name, **state):
        return self.message(
            "assistant", [{"type": "tool", "name" if self.store == 2 else "tool": name, "state": state}]
        )


class GeminiSession:
    source = "gemini-cli"

    def __init__(self, user_home, *, legacy=False, kind="main"):
        project, self.id, self.legacy = user_home / ".gemini" / "tmp" / "garden", str(uuid.uuid4()), legacy
        self.path = project / "chats" / f"session-{self.id[:8]}.json{'' if legacy else 'l'}"
        self._document = {"sessionId": self.id, "startTime": to_iso(now()), "messages": [], "kind": kind}
        header = {key: value for key, value in self._document.items() if legacy or key != "messages"}
        write_json(self.path, header, "w" if legacy else "a")
        (project / ".project_root").write_text("/home/alex/garden\n")

    def write(self, record):
        self.last = record
        self._document["messages"].append(record)
        write_json(self.path, *((self._document, "w") if self.legacy else (record, "a")))
        return self

    def record(self, kind, content, **fields):
        common = {"id": str(uuid.uuid4()), "timestamp": to_iso(now())}
        return self.write({**common, "type": kind, "content": content, **fields})

    def user(self, text, *, image=None, **fields):
        inline = [{"inlineData": {"data": encoded(image), "mimeType": "image/png"}}] if image else []
        return self.record("user", [{"text": text}, *inline], **fields)

    def assistant(self, text):
        return self.record("gemini", text)

    def answer(self, text):
        return self.tool("ask_user", json.dumps({"answers": {"0": text}}), questions=[QUESTION])

    def refusal(self, text):
        return self.tool(
            "exit_plan_mode", f"Plan rejected. User feedback: {text}\n\nThe plan is stored at: /p.md\nRevise it."
        )

    def tool(self, name, output, **arguments):
        call = {"id": "c1", "name": name, "args": arguments, "status": "scheduled"}
        result = [{"functionResponse": {"id": "c1", "name": name, "response": {"output": output}}}]
        self.record("gemini", "", toolCalls=[call])
        self.write(self.last | {"toolCalls": [call | {"status": "success", "result": result}]})
        return self.record("user", result)
