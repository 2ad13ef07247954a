"""Agents at work: they write transcripts, and keep the record against which everything is checked."""

import hashlib
import json
import random
import re
import uuid
from collections import Counter
from dataclasses import dataclass, field

from tests.support.model_server import Said, entry, memories
from tests.support.transcripts import PNG, ClaudeCodeSession, CodexSession

# Each fact is about a made-up food of its own, so none replaces another and each can be found again.
FOOD = re.compile(r"\b(?:[bdgklmnprstv][aeiou]){4}nuts\b")
_ERRANDS = ("Why does test {} fail?", "Rename the helper in module {}.", "Zeig mir Änderung {} – bitte 🙂")
_REPLY = "I looked at case {}, changed two lines of the parser and ran the checks again. "


@dataclass
class Record:
    messages: Counter = field(default_factory=Counter)  # by conversation, role and text
    facts: Counter = field(default_factory=Counter)  # how often each food was named
    attachments: Counter = field(default_factory=Counter)  # how many messages carry each, by SHA-256


class _Torn:
    """A transcript whose last line may stay half written for a while."""

    rest = b""
    tear_at = None

    def write_bytes(self, content):
        cut = len(content) if self.tear_at is None else int(len(content) * self.tear_at)
        content, self.rest = self.rest + content[:cut], content[cut:]
        return super().write_bytes(content)

    def mend(self):
        self.write_bytes(b"")


class _ClaudeCode(_Torn, ClaudeCodeSession):
    pass


class _Codex(_Torn, CodexSession):
    pass


class Talk:
    def __init__(self, seed, user_home, projects):
        self.record = Record()
        self.torn_lines = 0
        self._random = random.Random(seed)
        self._user_home = user_home
        self._projects = projects
        self._foods = set()
        self._said = set()
        self._sessions = [self._session() for _ in range(4)]

    def turn(self, *, eventful=False):
        """Write one exchange, and return the hook's event that goes with it. An eventful one has a fact and a file."""
        pick = self._random
        place = pick.randrange(len(self._sessions))
        session, number = self._sessions[place], self.record.messages.total()
        text = self._fact(session) if eventful or pick.random() < 0.3 else pick.choice(_ERRANDS).format(number)
        session.user(text, image=self._image() if eventful or pick.random() < 0.08 else None)
        session.tear_at = pick.random() if pick.random() < 0.3 else None
        self.torn_lines += session.tear_at is not None
        session.assistant(reply := (_REPLY.format(number) * pick.randint(1, 6)).strip())
        session.tear_at = None
        self.record.messages.update([(session.id, "user", text), (session.id, "assistant", reply)])
        name = pick.choices(("Stop", "UserPromptSubmit", "SessionStart", "PreCompact", "SessionEnd"), (8, 8, 2, 1, 1))
        if name == ["SessionEnd"]:
            session.mend()
            self._sessions[place] = self._session()
        event = {"hook_event_name": name[0], "session_id": session.id, "cwd": session.cwd, "prompt": text}
        return session.source, event

    def finish(self):
        for session in self._sessions:
            session.mend()

    def new_food(self):
        pick = self._random.choice
        while (food := "".join(pick("bdgklmnprstv") + pick("aeiou") for _ in range(4)) + "nuts") in self._foods:
            pass
        self._foods.add(food)
        return food

    def _fact(self, session):
        """Some are said again in another conversation, which must add a quote and no memory."""
        food = self._random.choice(list(self.record.facts)) if self.record.facts else None
        if not food or (session.id, food) in self._said or self._random.random() > 0.15:
            food = self.new_food()
        self._said.add((session.id, food))
        self.record.facts[food] += 1
        return f"I'm allergic to {food}."

    def _image(self):
        """A few are large enough for a child process to read, and a few are sent twice."""
        size = self._random.choices((0, 30_000, 1_200_000), (2, 17, 1))[0]
        image = PNG + self._random.randbytes(size)
        self.record.attachments[hashlib.sha256(image).hexdigest()] += 1
        return image

    def _session(self):
        folder, name = self._random.choice(self._projects), str(uuid.UUID(int=self._random.getrandbits(128)))
        session = self._random.choice((_ClaudeCode, _Codex))(self._user_home, folder, name)
        session.cwd = str(folder)
        return session


def model_reply(text):
    """What a good model would answer."""
    if text.startswith('{"number"'):
        turn = json.loads(text.splitlines()[0])
        return Said(json.dumps({"lines": [{"from": 1, "text": turn["text"][:100]}]}))
    foods = dict.fromkeys(re.findall(rf"I'm allergic to ({FOOD.pattern})", text))
    return memories(*(entry(f"Is allergic to {food}", f"I'm allergic to {food}.") for food in foods))
