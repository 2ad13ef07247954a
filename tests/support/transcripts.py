"""Writes transcripts as Claude Code and Codex do, where a scan of that HOME finds them. Each call appends."""

import base64
import json
import re
import uuid
from datetime import UTC, datetime

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def stamp(when=None):
    return when or datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _Session:
    def write(self, record):
        return self.write_bytes(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def write_bytes(self, content):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(content)
        return self


class ClaudeCodeSession(_Session):
    source = "claude-code"

    def __init__(self, user_home, cwd="/home/alex/garden", session_id=None):
        self.id = session_id or str(uuid.uuid4())
        self.cwd = str(cwd)
        self.path = user_home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd) / f"{self.id}.jsonl"

    def record(self, kind, when=None, **fields):
        common = {"isSidechain": False, "sessionId": self.id, "cwd": self.cwd, "uuid": str(uuid.uuid4())}
        return self.write({**common, "type": kind, "timestamp": stamp(when), **fields})

    def user(self, text, when=None, *, image=None, **fields):
        content = text
        if image is not None:
            source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(image).decode()}
            content = [{"type": "text", "text": f"[Image #1] {text}"}, {"type": "image", "source": source}]
        typed = {"origin": {"kind": "human"}, "promptSource": "typed"}
        return self.record("user", when, message={"role": "user", "content": content}, **typed | fields)

    def assistant(self, text, when=None, **fields):
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        return self.record("assistant", when, message=message, **fields)


class CodexSession(_Session):
    """`legacy` writes the events of older versions."""

    source = "codex"

    def __init__(self, user_home, cwd="/home/alex/garden", session_id=None, *, legacy=False, **meta):
        self.id = session_id or str(uuid.uuid4())
        self.legacy = legacy
        self.path = user_home / ".codex" / "sessions" / "2026" / "03" / "01" / f"rollout-2026-03-01-{self.id}.jsonl"
        mode = {} if legacy else {"history_mode": "paginated"}
        self.record("session_meta", {"id": self.id, "cwd": str(cwd), "source": "cli", **mode, **meta})

    def record(self, kind, payload, when=None):
        return self.write({"timestamp": stamp(when), "type": kind, "payload": payload})

    def item(self, role, content, when=None):
        """What the model sees."""
        if isinstance(content, str):
            content = [{"type": "output_text" if role == "assistant" else "input_text", "text": content}]
        return self.record("response_item", {"type": "message", "role": role, "content": content}, when)

    def user(self, text, when=None, *, image=None, turn=None):
        when = stamp(when)
        self.record("event_msg", {"type": "task_started", "turn_id": turn or str(uuid.uuid4())}, when)
        content = [{"type": "input_text", "text": text}]
        if image is not None:
            url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
            opening, closing = ({"type": "input_text", "text": tag} for tag in ("<image name=[Image #1]>", "</image>"))
            content = [opening, {"type": "input_image", "image_url": url}, closing, *content]
        return self.item("user", content, when)._event("user_message", "UserMessage", text, when)

    def assistant(self, text, when=None):
        return self._event("agent_message", "AgentMessage", text, when).item("assistant", text, when)

    def _event(self, legacy_kind, kind, text, when):
        item = {"type": kind, "id": str(uuid.uuid4()), "content": [{"type": "text", "text": text}]}
        payload = {"type": legacy_kind, "message": text} if self.legacy else {"type": "item_completed", "item": item}
        return self.record("event_msg", payload, when)
