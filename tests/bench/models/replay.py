"""A model server on loopback that writes out the product's requests, and replays the answers that it finds beside them.

FOLDER/instructions.txt   the system prompt, with the answer's schema
FOLDER/requests/ID.json   one request, as it was sent
FOLDER/answers/ID.json    what a model answered to it. A request without one gets empty lists, or waits for one
"""

import hashlib
import json
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from afterword.learning.models.protocol import SERVICE_CONTEXT
from afterword.text.tokens import count_tokens
from tests.support.model_server import Said, model_server


@dataclass
class Replay:
    folder: Path
    settings: dict[str, str]
    waits: bool
    calls: int = 0
    unanswered: int = 0
    tokens: int = 0

    def answer(self, instructions, text):
        # By its conversation alone: which lessons wait depends on other answers, which may not be there yet.
        name = hashlib.sha256(json.dumps(json.loads(text)["conversation"]).encode()).hexdigest()[:12] + ".json"
        answer = self.folder / "answers" / name
        if not answer.exists():
            (self.folder / "instructions.txt").write_text(instructions, encoding="utf-8")
            (self.folder / "requests" / name).write_text(text, encoding="utf-8")
        while self.waits and not (answer.exists() and answer.stat().st_size):
            time.sleep(0.05)
        said = answer.read_text(encoding="utf-8") if answer.exists() else '{"memories":[]}'
        self.unanswered += not answer.exists()
        self.calls += 1
        self.tokens += sum(map(count_tokens, (instructions, text, said)))
        return Said(said, usage=None)


@contextmanager
def replaying(folder, *, waits=False):
    for name in ("requests", "answers"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    with model_server() as server:
        settings = {"url": f"{server.origin}/v1", "model": "replay", "context_tokens": str(SERVICE_CONTEXT)}
        replay = Replay(folder, settings | {"daily_tokens": "0", "kind": "openai"}, waits)
        server.usual = lambda text: replay.answer(server.requests[-1]["messages"][0]["content"], text)
        yield replay
