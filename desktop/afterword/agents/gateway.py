"""Everything that an agent reads passes through here: within its grant, charged to its ledger, and recorded."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from afterword.domain import served
from afterword.domain.errors import AfterwordError
from afterword.domain.scope import Project, Reach
from afterword.memory.places import Place, locate
from afterword.memory.projects import Projects
from afterword.recall.briefing import count_in_reach
from afterword.recall.replies import Reply
from afterword.store import deliveries, ledger
from afterword.store.database import EACH, Database, Transaction, each
from afterword.store.grants import Grant, Grants
from afterword.store.ledger import Ledger
from afterword.system.options import CONVERSATION_TOKENS
from afterword.system.paths import Home
from afterword.system.settings import Settings
from afterword.text.tokens import count_tokens

if TYPE_CHECKING:
    from afterword.recall.service import Recall

USED_UP = served.wrap("This conversation's memory budget is used up. No more memory is sent until it is compacted.")

_ATTEMPTS = 100
# Any decision may have hidden a sentence of a passage, but for a standing rule's, which only approves.
_LAST_DECISION = "SELECT id FROM decisions WHERE origin != 'rule' ORDER BY id DESC LIMIT 1"


class NoGrantError(AfterwordError):
    """The agent has none, or its one-off grant has ended."""


@dataclass(frozen=True, slots=True)
class Caller:
    agent: str
    conversation: str
    folder: str = ""  # where it works
    token: str = ""  # of a one-off grant
    deadline: float | None = None  # by `time.time`; after it nobody is listening
    client: int | None = None  # of a hook: the process that ran it


@dataclass(frozen=True, slots=True)
class Access:
    grant: Grant
    place: Place | None  # of its grant, or else where it works
    project: Project | None
    superprojects: tuple[Project, ...] = ()

    @property
    def reach(self) -> Reach:
        return self.grant.reach(self.project, *self.superprojects)


# Makes a reply within a budget, without the items that have these keys.
Compose = Callable[[Access, int, Set[str]], Awaitable[Reply]]


def plain(text: str, budget: int) -> Reply:
    """A reply of plain text with no items, or an empty one if it exceeds the budget."""
    return Reply(text) if count_tokens(text) <= budget else Reply()


class Gateway:
    def __init__(
        self, home: Home, database: Database, settings: Settings, with_model: Callable[[], "Recall"] | None = None
    ) -> None:
        self.database = database
        self.settings = settings
        self.grants = Grants(home, database)
        self.projects = Projects(database)
        self._with_model = with_model
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @cached_property
    def recall(self) -> "Recall":
        """Without the running app's model it searches by keyword. A briefing is spared the import."""
        from afterword.recall.service import Recall

        return self._with_model() if self._with_model else Recall(self.database)

    async def admit(self, caller: Caller, *, to_propose: bool = False) -> Access:
        grant = await self.grants.find(caller.agent, caller.token)
        if grant is None and caller.token:
            raise NoGrantError("This command's one-off grant has ended.", "Start it again with `afterword run`.")
        if grant is None:
            await self.grants.offer(caller.agent)
            action = "The person can give it one on Afterword's Agents page."
            raise NoGrantError(f"The agent {caller.agent} has no grant, so it gets no memory.", action)
        if to_propose and not grant.propose:
            raise AfterwordError("Nothing was changed: this agent's grant is read-only.")
        return await self.access(grant, caller.folder)

    async def access(self, grant: Grant, working_folder: str) -> Access:
        if not (folder := grant.folder or working_folder):
            return Access(grant, None, None)
        place = locate(str(folder))
        return Access(grant, place, await self.projects.at(place), tuple(await self.projects.superprojects(place)))

    async def deliver(
        self, caller: Caller, occasion: str, budget: int, compose: Compose, access: Access | None = None
    ) -> Reply:
        """A reply is made outside the transaction that charges it, and again if its grant, ledger or items change."""
        async with self._locks.setdefault((caller.agent, caller.conversation), asyncio.Lock()):
            for _ in range(_ATTEMPTS):
                access = access or await self.admit(caller)
                before = await ledger.read(self.database, caller.agent, caller.conversation)
                decided = await self.database.value(_LAST_DECISION)
                reply = await self._composed(access, before, budget, compose)
                if not reply.text:
                    return reply
                async with self.database.transaction(bookkeeping=True) as tx:
                    if caller.deadline is not None and time.time() > caller.deadline:
                        return Reply()
                    if await self._is_still_allowed(tx, caller, access, before, decided, reply):
                        await _record(tx, caller, before, occasion, reply)
                        return reply
                access = None
        raise AfterwordError("The memory kept changing while it was read.", "Try again.")

    async def preview(self, access: Access, budget: int, compose: Compose) -> Reply:
        """What a new conversation would be delivered. Nothing is charged or recorded."""
        return await self._composed(access, await ledger.read(self.database, access.grant.agent, ""), budget, compose)

    def tokens_left(self, usage: Ledger) -> int:
        """What the conversation may still be sent, less the tokens of the `USED_UP` notice."""
        left = self.settings.get(CONVERSATION_TOKENS) - usage.spent - count_tokens(USED_UP)
        return 0 if usage.used_up else max(0, left)

    async def _composed(self, access: Access, usage: Ledger, budget: int, compose: Compose) -> Reply:
        if usage.used_up or budget <= 0:
            return Reply()
        tokens_left = self.tokens_left(usage)
        reply = await compose(access, min(budget, tokens_left), usage.sent) if tokens_left else Reply()
        if reply.items or tokens_left >= budget:
            return reply
        unlimited = await compose(access, budget, usage.sent)
        if unlimited.items or unlimited.tokens > tokens_left:
            return plain(USED_UP, self.settings.get(CONVERSATION_TOKENS) - usage.spent)
        return unlimited

    async def _is_still_allowed(
        self, tx: Transaction, caller: Caller, access: Access, before: Ledger, decided: int | None, reply: Reply
    ) -> bool:
        memory_ids = [item.memory_id for item in reply.items if item.memory_id]
        passage_ids = {item.passage_id for item in reply.items if item.passage_id}
        passages = await tx.value(f"SELECT count(*) FROM passages WHERE id IN {EACH}", (each(passage_ids),))
        return (
            await self.grants.find(caller.agent, caller.token, db=tx) == access.grant
            and await ledger.read(tx, caller.agent, caller.conversation) == before
            and await count_in_reach(tx, access.reach, memory_ids) == len(set(memory_ids))
            and passages == len(passage_ids)
            and (not passages or await tx.value(_LAST_DECISION) == decided)
        )


async def _record(tx: Transaction, caller: Caller, before: Ledger, occasion: str, reply: Reply) -> None:
    await ledger.charge(tx, before, reply.tokens, [item.key for item in reply.items], used_up=reply.text == USED_UP)
    if caller.client is not None:
        await ledger.hear(tx, caller.agent, caller.conversation, caller.client)
    await deliveries.record(tx, caller.agent, occasion, reply.tokens, list(reply.parts()))
