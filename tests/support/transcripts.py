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


REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)
QUESTION = {
    "question": "Which queue?",
    "options": [{"label": "Redis", "description": "Fast"}, {"label": "SQLite", "description": "No server"}],
}
ASKED = "Which queue?\n- Redis: Fast\n- SQLite: No server"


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

    def queue(self, operation, content=None, when=None, **fields):
        record = {"type": "queue-operation", "operation": operation, "timestamp": stamp(when), "sessionId": self.id}
        return self.write(record | ({"content": content} if content else {}) | fields)

    def queued(self, text, when=None):
        """As versions 2.1.12 to 2.1.92 write what is typed while they are busy."""
        return self.queue("enqueue", text, when).queue("remove", when=when)

    def result(self, text, when=None, *, call="t1", is_error=False, beside=None, **fields):
        result = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}
        content = [result, *([{"type": "text", "text": beside}] if beside else [])]
        return self.record("user", when, message={"role": "user", "content": content}, **fields)

    def refusal(self, text, when=None):
        return self.result(REFUSAL + text, when, is_error=True)

    def answer(self, text, when=None, *, question=QUESTION, **outcome):
        call = {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": {"questions": [question]}}
        self.record("assistant", when, message={"role": "assistant", "content": [call]})
        outcome |= {"questions": [question], "answers": {question["question"]: text}}
        return self.result("Your questions have been answered.", when, toolUseResult=outcome)


class BareCodexSession(_Session):
    """Codex before September 2025."""

    source = "codex"

    def __init__(self, user_home, cwd="/home/alex/garden"):
        self.id = str(uuid.uuid4())
        self.path = user_home / ".codex" / "sessions" / "2025" / "08" / "20" / f"rollout-2025-08-20-{self.id}.jsonl"
        self.write({"id": self.id, "timestamp": "2025-08-20T13:20:47.060Z", "instructions": None})
        self.user(f"<environment_context>\n  <cwd>{cwd}</cwd>\n</environment_context>")

    def user(self, text, *, image=None):
        self.write({"record_type": "state"})
        content = [{"type": "input_text", "text": text}]
        return self.write({"type": "message", "id": None, "role": "user", "content": content})

    def assistant(self, text):
        content = [{"type": "output_text", "text": text}]
        return self.write({"type": "message", "id": None, "role": "assistant", "content": content})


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

    def answer(self, *texts, when=None, question=QUESTION):
        call, arguments = f"call_{uuid.uuid4().hex}", json.dumps({"questions": [{"id": "queue", **question}]})
        asked = {"type": "function_call", "name": "request_user_input", "arguments": arguments, "call_id": call}
        output = json.dumps({"answers": {"queue": {"answers": texts}}})
        self.record("response_item", asked, when)
        return self.record("response_item", {"type": "function_call_output", "call_id": call, "output": output}, when)

    def _event(self, legacy_kind, kind, text, when):
        item = {"type": kind, "id": str(uuid.uuid4()), "content": [{"type": "text", "text": text}]}
        payload = {"type": legacy_kind, "message": text} if self.legacy else {"type": "item_completed", "item": item}
        return self.record("event_msg", payload, when)
