"""Does what a person and their agents do. No other module of these tests knows the product's services."""

import asyncio
import json
import re
import time
import zipfile
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from itertools import count

from click.testing import CliRunner

from afterword.agents.service import Agents
from afterword.app import open_app
from afterword.cli.group import afterword
from afterword.conversations.selections import TextSelection
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING
from afterword.privacy.erasing.targets import Target
from afterword.system.channel_server import serving
from tests.support import accounts
from tests.support.agents import event, hear
from tests.support.attachments import with_file
from tests.support.context_use.server import StandIn
from tests.support.model_server import Said, entry
from tests.support.talk import write_history
from tests.support.transcripts import ClaudeCodeSession

AGENT = "reader"
BUDGET = 20_000

_numbers = count(1)


def plain(text):
    """Lower case, without the escapes of JSON and Markdown."""
    return text.replace("\\n", " ").replace("\\", "").lower()


def _has_sentence(request, sentence):
    return f'"{sentence}' in request or f". {sentence}" in request


def read_files(paths):
    """Their raw bytes, and what is packed in them."""
    contents = []
    for path in filter(lambda path: path.is_file(), paths):
        contents += [path.name.encode(), path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
    return b"\n".join(contents).lower().decode("latin-1")


class Conversation:
    """A transcript of Claude Code. A text that starts with `>` is the assistant's, and with `$` its command."""

    def __init__(self, user_home, folder):
        self.transcript = ClaudeCodeSession(user_home, folder)
        self.id, self.folder, self.turns = self.transcript.id, folder, []

    def say(self, *texts, folder=None):
        self.transcript.cwd = str(folder or self.folder)
        for text in texts:
            time.sleep(0.002)  # no two messages, and no message and a decision, share a millisecond
            when = datetime.now(UTC).isoformat(timespec="milliseconds")
            if text.startswith("$ "):
                call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": text[2:]}}
                self.transcript.record("assistant", when, message={"role": "assistant", "content": [call]}).result(
                    "", when
                )
                continue
            role, content = ("assistant", text[1:]) if text.startswith(">") else ("user", text)
            getattr(self.transcript, role)(content, when)
            self.turns.append({"role": role, "content": content, "timestamp": when, "cwd": self.transcript.cwd})
        time.sleep(0.002)
        return self

    def attach(self, text, said="See this."):
        """In UTF-16, so that a search of the bytes finds the stored text and not the file, which is never cut."""
        parts = with_file(said, text.encode("utf-16"))["content"]
        self.transcript.record("user", message={"role": "user", "content": parts}, origin={"kind": "human"})

    def name(self, title):
        self.transcript.write({"type": "ai-title", "aiTitle": title, "sessionId": self.id})

    def copy(self, name=None):
        """The same messages in the plain history format. With no name they are another conversation."""
        name = name or f"copy-{next(_numbers)}"
        return [turn | {"conversation": name} for turn in self.turns]

    def move_file(self):
        old = self.transcript.path
        self.transcript.path = old.parent.with_name(f"moved-{next(_numbers)}") / old.name
        if old.exists():
            self.transcript.write_bytes(old.read_bytes())
            old.unlink()


class Model:
    """Proposes what it is told to, summarises by repeating, and keeps its requests by purpose."""

    def __init__(self, server):
        self._memories, self._lessons = {}, {}
        self._requests = defaultdict(list)
        self._server = server
        self.ever_read, self.verdict = "", "different"
        server.usual = self._answer

    def proposes(self, text, quote, scope="personal"):
        self._memories[quote] = entry(text, quote, scope, kind="fact" if scope == "personal" else "convention")

    def finds(self, lesson, quote):
        self._lessons[quote] = {"quote": quote, "choice": "", "text": lesson, "replaces": "none"}

    def take_requests(self):
        taken, self._requests = self._requests, defaultdict(list)
        return {purpose: plain("\n".join(taken[purpose])) for purpose in ("curator", "tidy-up", "summary")}

    def _answer(self, text):
        fields = self._server.requests[-1]["response_format"]["json_schema"]["schema"]["properties"]
        purpose = "tidy-up" if "pairs" in fields else "summary" if "lines" in fields else "curator"
        self._requests[purpose].append(text)
        self.ever_read += plain(text)
        if purpose == "tidy-up":
            pairs = re.findall(r'"pair":\s*(\d+)', text)
            answer = {"pairs": [{"pair": int(pair), "verdict": self.verdict} for pair in pairs]}
        elif purpose == "summary":
            turns = map(json.loads, text.splitlines()[-4:])
            answer = {"lines": [{"from": turn["number"], "text": turn["text"][:150]} for turn in turns]}
        else:
            answer = {
                "memories": [memory for quote, memory in self._memories.items() if _has_sentence(text, quote)],
                "lessons": [lesson for quote, lesson in self._lessons.items() if quote in text],
            }
        return Said(json.dumps(answer), usage=None)


class Agent:
    """An agent whose grant covers conversations. Each call is from a new conversation, so nothing is left out."""

    def __init__(self, app, service):
        self._app, self._service = app, service

    async def tool(self, folder, name, within=None, **arguments):
        caller = {"agent": AGENT, "conversation": f"agent-{next(_numbers)}", "folder": str(folder), "token": ""}
        caller |= {"agent": "claude-code", "conversation": within.id} if within else {}
        call = {"tool": name, "arguments": arguments, "client": None, "started_at": 0}
        return plain(await self._service.call_tool(caller | call))

    async def recall(self, folder, query):
        return await self.tool(folder, "recall", query=query, budget=BUDGET)

    async def own_search(self, query):
        """Not the agent's but the person's, as `afterword recall` with no project does it."""
        return plain((await self._app.recall.answer(query, EVERYTHING, BUDGET)).text)

    async def hand_over(self, folder, conversation="", budget=BUDGET):
        return await self.tool(folder, "continue_conversation", conversation=conversation, budget=budget)

    async def briefing(self, folder):
        return await self._hook("SessionStart", folder, source="startup")

    async def prompt(self, folder, text):
        return await self._hook("UserPromptSubmit", folder, prompt=text)

    async def _hook(self, name, folder, **fields):
        return plain(await hear(self._app, event(name, folder, f"agent-{next(_numbers)}", **fields), AGENT))


class Computer:
    def __init__(self, home, server, cleanup):
        self.home, self.user_home = home, home.root.parent
        self.model = Model(server)
        self.conversations = []
        self._cleanup = cleanup
        with home.settings.open("a", encoding="utf-8") as settings:
            settings.write(f'[curator]\nkind = "openai"\nurl = "{server.origin}/v1"\nmodel = "small"\n')
            settings.write("context_tokens = 32000\ndaily_tokens = 0\n[agents]\nconversation_tokens = 1000000\n")
        (self.user_home / ".claude" / "projects").mkdir(parents=True)
        self.run("sources", "on", "claude-code", "--since", "all")
        self.run("agents", "add", AGENT, "--archive")

    def run(self, *arguments):
        """A command, in this process. Returns its JSON."""
        result = CliRunner().invoke(afterword, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def text(self, *arguments):
        return plain(json.dumps(self.run(*arguments), ensure_ascii=False))

    def hide(self, conversation, sentence):
        """As the reader does, for which there is no command."""

        async def select_and_hide():
            async with open_app(self.home) as app:
                messages = await app.conversations.messages(await app.conversations.get(conversation))
                [turn] = await app.conversations.turns([m.id for m in messages if sentence in m.text])
                start = turn.message.text.index(sentence)
                await app.selections.hide(TextSelection(turn, (start, start + len(sentence))), Origin.WINDOW)

        asyncio.run(select_and_hide())

    def as_agent(self, action, *, app_running=True):
        """Returns what the coroutine function `action` does with an Agent."""

        async def act():
            async with self._agent(app_running) as agent:
                return await action(agent)

        return asyncio.run(act())

    @asynccontextmanager
    async def _agent(self, app_running):
        async with open_app(self.home) as app:
            service = Agents(app)
            if not app_running:
                yield Agent(app, service)
                return
            await app.indexer.catch_up()
            async with serving(self.home, service.handlers(lambda: None)):
                yield Agent(app, service)

    def served(self, folders, query):
        """All that an agent gets from the quickest ways out: its search, the briefing and each hand-over."""

        async def look(agent):
            texts = [await agent.recall(folder, query) + await agent.briefing(folder) for folder in folders]
            talks = [talk for talk in self.conversations if talk.folder in folders]
            return "\n".join(texts + [await agent.hand_over(talk.folder, talk.id) for talk in talks])

        return self.as_agent(look)

    def repository(self, name):
        folder = self.user_home / "code" / name
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / ".git" / "config").write_text(f'[remote "origin"]\n\turl = https://example.com/{name}.git\n')
        return folder

    def talk(self, folder, *texts):
        self.conversations.append(Conversation(self.user_home, folder))
        return self.conversations[-1].say(*texts)

    def learn(self, *options):
        self.run("scan")
        self.run("learn", *options)

    def rescan(self):
        """The transcripts turn up in another place, so that each is read from its start."""
        for conversation in self.conversations:
            conversation.move_file()
        assert self.run("scan")["messages"]
        self.run("learn")

    def import_turns(self, turns):
        self.run("import", write_history(self.user_home / f"history-{next(_numbers)}.jsonl", turns))
        self.run("learn")

    def changes(self, words=""):
        found = [change for job in self.run("jobs")["jobs"] for change in job["changes"]]
        return [change for change in found if words.lower() in change["text"].lower()]

    def change(self, words):
        found = self.changes(words)
        assert len(found) == 1, f"{len(found)} waiting changes have {words!r}"
        return found[0]["id"]

    def requests_to_forget(self, conversation=None):
        jobs = [job for job in self.run("jobs")["jobs"] if not conversation or job["conversation"] == conversation.id]
        return [change["id"] for job in jobs for change in job["changes"] if change["kind"] == "forget"]

    def memories(self, words=""):
        return [memory for memory in self.run("memories")["memories"] if words.lower() in memory["text"].lower()]

    def memory(self, words):
        found = self.memories(words)
        assert len(found) == 1, f"{len(found)} memories have {words!r}"
        return found[0]["id"]

    def ask_to_forget(self, folder, memory_id):
        return self.as_agent(lambda agent: agent.tool(folder, "forget", memory_id=memory_id))

    def forget(self, memory_id):
        """As the window does, which lists what the command only counts."""

        async def forget():
            async with open_app(self.home) as app:
                return await app.purge.forget(Target((memory_id,)), Origin.WINDOW)

        return asyncio.run(forget())

    def discard(self, conversation):
        """Its messages that have been scanned and not learned."""

        async def batch():
            async with open_app(self.home) as app:
                await app.queue.batch_conversation("claude-code", conversation.id)

        asyncio.run(batch())
        self.run("reject", *(job["id"] for job in self.run("jobs")["jobs"] if job["state"] == "queued"))

    def undo(self, change_id):
        """As the inbox's Undo does. No command does it."""

        async def undo():
            async with open_app(self.home) as app:
                await app.review.undo(Selection.parse([change_id]), Origin.SCRIPT)

        asyncio.run(undo())

    def connect_account(self):
        async def connect():
            async with open_app(self.home) as app:
                await accounts.connect(app, self._account)

        self._account = self._cleanup.enter_context(StandIn())
        asyncio.run(connect())

    def account_pages(self):
        self.run("sync")
        return plain(self._account.text)

    def bytes_in_backups(self):
        return read_files(self.home.backups.rglob("*"))

    def bytes_outside_backups(self):
        return read_files(path for path in self.home.root.rglob("*") if not path.is_relative_to(self.home.backups))

    def bytes_in_home(self):
        return read_files(self.home.root.rglob("*"))
