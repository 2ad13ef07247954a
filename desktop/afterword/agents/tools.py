"""What an agent can ask for, through MCP or a mailbox. Replies are written for a model to read."""

import asyncio
import re
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afterword.agents.gateway import Access, Caller, Gateway, plain
from afterword.app import App
from afterword.capture.redaction import Masker
from afterword.domain import served
from afterword.domain.errors import AfterwordError, NotFoundError, UsageError
from afterword.domain.memories import Category, Statement, lesson_statement
from afterword.domain.scope import PERSONAL, PRIVATE, Project, Scope
from afterword.learning.agent_proposals import IGNORED, Proposer
from afterword.learning.checks import fault_of_statement
from afterword.learning.manual_edits import described
from afterword.memory.places import locate
from afterword.privacy.private_tags import split_private
from afterword.privacy.requests import covers_reply
from afterword.recall import briefing, handover
from afterword.recall.items import memory_items
from afterword.recall.replies import Item, Reply
from afterword.store import account_copies, deliveries, ledger
from afterword.store.grants import Granted
from afterword.system.options import KEEP_CONVERSATIONS, RECALL_TOKENS
from afterword.text.display import one_line, shorten

HANDOVER_TOKENS = 2000

_SCAN_SECONDS = 3  # another process may be scanning
_LESSON_FORM = re.compile(r"Problem: .+ Cause: |Dead end: |Trap: ")  # a model may follow the form and leave out `kind`
# One wording whether or not the person has decided on it before, which may be none of this agent's business.
_WAITING = "Not saved yet: it is waiting for approval in Afterword. What the person has declined before stays declined."
_LEFT_OUT = "Not saved: this turn is off the record, has a private part, or has been in a folder that is ignored."
_WITHHELD = "Not forgotten yet: it is waiting for approval in Afterword. Until then no agent gets it."
_ACCOUNT_WITHHELD = (
    "There are no memories that you may read. Those from the person's other computers reach agents "
    "only once they allow it, under Settings ▸ Account in Afterword."
)
_NOTHING_ARCHIVED = (
    "No such conversation of this project is in the archive. One joins it once Afterword has learned from it."
)


class Tools:
    def __init__(self, app: App, gateway: Gateway) -> None:
        self._app = app
        self.gateway = gateway

    async def recall(self, caller: Caller, query: str, budget: int | None = None, *, repeats: bool = False) -> Reply:
        if not query.strip():
            raise UsageError("The query is empty.", "Say what to look for.")

        async def compose(access: Access, tokens_left: int, sent: Set[str]) -> Reply:
            skip = frozenset() if repeats else sent
            reply = await self.gateway.recall.answer(query, access.reach, tokens_left, skip=skip)
            nothing = "Nothing new was found, beyond what this conversation has had." if skip else "Nothing was found."
            searched = "" if access.grant.archive else " This agent may search memories only, not conversations."
            return reply if reply.items else plain(nothing + searched, tokens_left)

        return await self.gateway.deliver(caller, "recall", self._budget(budget), compose)

    async def read_on(self, caller: Caller, handle: str, budget: int | None = None) -> Reply:
        async def compose(access: Access, tokens_left: int, sent: Set[str]) -> Reply:
            _require_archive(caller, access)
            reply = await self.gateway.recall.read_on(handle, access.reach, tokens_left, skip=sent)
            return reply if reply.items else plain("Nothing more there is new and fits.", tokens_left)

        return await self.gateway.deliver(caller, "read_on", self._budget(budget), compose)

    async def list_memories(
        self, caller: Caller, budget: int | None = None, offset: int = 0, limit: int | None = None
    ) -> Reply:
        async def compose(access: Access, tokens_left: int, _: Set[str]) -> Reply:
            database = self._app.database
            reply = await briefing.memory_list(database, access.reach, tokens_left, offset=offset, limit=limit)
            if reply.items:
                return reply
            if await briefing.count_memories(database, access.reach) > offset:
                return plain("The budget is too small for the next memory.", tokens_left)
            withheld = not offset and await account_copies.are_withheld(database)
            return plain(_ACCOUNT_WITHHELD if withheld else "There are no memories.", tokens_left)

        return await self.gateway.deliver(caller, "list_memories", self._budget(budget), compose)

    async def continue_conversation(
        self, caller: Caller, conversation: str = "", budget: int | None = None, *, wait: float = 0
    ) -> Reply:
        """`wait` is how many seconds the running app gets to learn the newest conversation."""
        database, which = self._app.database, {"wanted": one_line(conversation), "but": caller.conversation}
        is_kept = self._app.settings.get(KEEP_CONVERSATIONS)

        async def compose(access: Access, tokens_left: int, sent: Set[str]) -> Reply:
            project = _project_to_hand_over(caller, access)
            waiting = await handover.newest_not_ready(database, project, **which) if project and is_kept else None
            found = await handover.conversations(database, project, **which) if project else []
            if waiting and not (found and found[0]["id"] == waiting["id"]):
                return plain(served.wrap(handover.not_ready_notice(waiting, found)), tokens_left)
            if not found:
                return plain(_NOTHING_ARCHIVED, tokens_left)
            await self._app.summarising.summarise([found[0]["id"]])
            lacking = waiting["messages"] if waiting else 0
            reply = await handover.hand_over(database, access.reach, found, tokens_left, sent, lacking)
            return reply if reply.items else plain("Nothing more of that conversation is new and fits.", tokens_left)

        project = _project_to_hand_over(caller, await self.gateway.admit(caller))
        if project and is_kept and (waiting := await handover.newest_not_ready(database, project, **which)):
            await self._app.queue.batch_conversation(waiting["source"], waiting["external_id"])
            await handover.until_ready(database, project, 0 if await self._app.pauses.current() else wait, **which)
        budget = HANDOVER_TOKENS if budget is None else budget
        return await self.gateway.deliver(caller, "continue_conversation", budget, compose)

    async def remember(self, caller: Caller, text: str, scope: str | None = None, kind: str | None = None) -> str:
        access = await self.gateway.admit(caller, to_propose=True)
        for place in (access.place, locate(caller.folder) if caller.folder else None):
            if place and await self._app.projects.ignores(place, caller.agent):
                raise AfterwordError(IGNORED)
        if split_private(text)[1] or await self._is_left_out(caller):
            raise AfterwordError(_LEFT_OUT)
        own_words = served.strip(text)
        wording, masker = own_words if own_words.strip() else text, await self._app.known_secrets.masker()
        has_form = not kind and scope != PERSONAL.kind and _LESSON_FORM.match(one_line(wording))
        statement = (_lesson if kind == Category.LESSON or has_form else described)(wording, masker)
        if held := await self.find_equal(access, statement):
            return f"Nothing to do: Afterword already holds this, as {held.memory_id}."
        if not own_words.strip() or await deliveries.was_served(self._app.database, caller.agent, statement.text):
            return "Nothing to do: that text came from Afterword. Propose only what the person has said just now."
        if (place := access.place) and not (access.project or place.is_home) and Path(place.paths[0]).is_dir():
            access = replace(access, project=await self._app.projects.ensure(Path(place.paths[0])))
        proposer = Proposer(caller.agent, caller.conversation, access.project)
        memory_id = await self._app.agent_proposals.remember(proposer, statement, _scope(access, statement, scope))
        return f"Saved as {memory_id}, by a standing rule." if memory_id else _WAITING

    async def forget(self, caller: Caller, memory_id: str) -> str:
        access = await self.gateway.admit(caller, to_propose=True)
        memory_id = one_line(memory_id).strip("[]")
        if not await memory_items(self._app.database, [memory_id], replace(access.reach, withheld=True)):
            raise NotFoundError(
                f"No memory has the id {shorten(memory_id, 40)!r}.", "Ids stand in square brackets before memories."
            )
        proposer = Proposer(caller.agent, caller.conversation, access.project)
        if await self._app.agent_proposals.forget(proposer, memory_id):
            return _WITHHELD
        return "Not forgotten: the person chose to keep it. They can forget it in Afterword."

    async def status(self, caller: Caller) -> dict[str, object]:
        """Counts only what the agent may read or has proposed itself."""
        access, database = await self.gateway.admit(caller), self._app.database
        waiting = await database.value(
            """SELECT count(DISTINCT c.id) FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
               WHERE c.state = 'waiting' AND e.kind = 'agent' AND e.source = ?""",
            (caller.agent,),
        )
        return {
            "agent": caller.agent,
            "grant": access.grant.summary,
            "project": access.project.name if access.project else None,
            "memories": await briefing.count_memories(database, access.reach),
            "waiting": waiting,
            "tokens_left": self.gateway.tokens_left(await ledger.read(database, caller.agent, caller.conversation)),
            "paused": await self._app.pauses.current() is not None,
        }

    async def find_equal(self, access: Access, statement: Statement) -> Item | None:
        """The current memory within reach that says the same, or was learned from these very words."""
        database = self._app.database
        ids = await database.column(
            """SELECT id FROM memories WHERE replaced_by IS NULL
               AND (key = ? OR id IN (SELECT memory_id FROM evidence WHERE quote = ?))""",
            (statement.key, statement.text),
        )
        return next(iter(await memory_items(database, ids, access.reach)), None)

    async def _is_left_out(self, caller: Caller) -> bool:
        """A request not to remember, and a move since the prompt, show only in the transcript."""
        database, conversation = self._app.database, (caller.agent, caller.conversation)
        if await database.value("SELECT enabled FROM sources WHERE name = ?", (caller.agent,)):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._app.capture.scan_recent(caller.agent), _SCAN_SECONDS)
            is_unread = await ledger.was_heard_in_pause(database, *conversation)
            if await covers_reply(database, conversation, to_later_prompt=is_unread):
                return True
        return await ledger.is_left_out(database, *conversation)

    def _budget(self, asked: int | None) -> int:
        return self._app.settings.get(RECALL_TOKENS) if asked is None else asked


def status_text(status: dict[str, object]) -> str:
    lines = [
        f"Agent: {status['agent']}",
        f"Grant: {status['grant']}",
        f"Project: {status['project'] or 'none known for this folder'}",
        f"Memories within reach: {status['memories']}",
        f"Its proposals that are waiting for approval: {status['waiting']}",
        f"Budget left in this conversation: {status['tokens_left']} tokens",
        *(["Afterword is paused: it learns nothing now, and recall goes on."] if status["paused"] else []),
    ]
    return "\n".join(lines)


def _require_archive(caller: Caller, access: Access) -> None:
    if not access.grant.archive:
        standing = f"on Afterword's Agents page, or with `afterword agents grant {caller.agent} --archive`"
        how = "by starting this command with `afterword run --archive`" if caller.token else standing
        action = f"Tell the person that they can allow it {how}. Never do that for them."
        raise AfterwordError("This agent may not read earlier conversations.", action)


def _project_to_hand_over(caller: Caller, access: Access) -> Project | None:
    _require_archive(caller, access)
    if not access.grant.covers_own_project:
        action = "The person can add it on Afterword's Agents page."
        raise AfterwordError("This agent's grant does not cover its project.", action)
    return access.project


def _lesson(text: str, masker: Masker) -> Statement:
    if fault := fault_of_statement(lesson_statement(masker.mask(text))):
        raise UsageError(f"That cannot be a lesson: {fault}.", "Give the problem, its cause and the fix in 60 words.")
    return lesson_statement(one_line(text))


def _scope(access: Access, statement: Statement, asked: str | None) -> Scope:
    """An agent proposes only into a scope that it may read."""
    own = [Scope.of(access.project)] if access.project and access.grant.covers_own_project else []
    if statement.is_lesson:
        if not own:
            raise AfterwordError("Not saved: a lesson stays in its project, and this agent has none here.")
        return own[0]
    scopes = access.grant.scopes
    personal = [PERSONAL] if Granted.PERSONAL in scopes else []
    allowed = own + personal if statement.category in (Category.CONVENTION, Category.DECISION) else personal + own
    if Granted.PRIVATE in scopes:
        allowed.append(PRIVATE)
    if scope := next((scope for scope in allowed if asked in (None, scope.kind)), None):
        return scope
    raise AfterwordError(f"Not saved: this agent cannot propose {asked or 'any'} memories here.")
