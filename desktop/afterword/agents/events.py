"""What a hook's event gets in reply, in the running app and in the hook's own process alike."""

import time
from collections.abc import Set
from typing import Any

from afterword.agents.gateway import Access, Caller, Compose, Gateway
from afterword.domain import served
from afterword.domain.time import now
from afterword.memory.agent_files import known_to
from afterword.memory.places import locate
from afterword.privacy.private_tags import split_private
from afterword.recall import briefing
from afterword.recall.replies import Reply
from afterword.store import ledger
from afterword.store.grants import Grant, agent_name
from afterword.system.options import BRIEFING_TOKENS, PROMPT_TOKENS
from afterword.text.display import printable

MOST_TOKENS = 2300  # leaves room for JSON's escapes under the clients' 10,000 characters

_SEARCH_SHARE = 0.6  # of the time that is left, so that the memories arrive even if the search is slow
_MAX_PROMPT = 10_000  # characters that are searched for. A private part counts anywhere
_MACHINE_MADE = ("<task-notification>", "<subagent_notification>")


class Events:
    def __init__(self, gateway: Gateway) -> None:
        self.gateway = gateway
        self.database = gateway.database

    async def answer(self, event: dict[str, Any]) -> str:
        kind, caller = event["kind"], caller_of(event)
        if kind not in ("start", "prompt", "compacting"):
            return ""
        access = await self.gateway.admit(caller)
        # A hook that names no conversation cannot be told from the last one that named none.
        fresh = kind == "compacting" or (kind == "start" and (event["fresh"] or not event["conversation"]))
        # A briefing that came too late may have been charged all the same.
        if fresh or event.get("missed"):
            async with self.database.transaction(bookkeeping=True) as tx:
                await ledger.start_afresh(tx, caller.agent, caller.conversation)
        if kind == "start":
            reply = await self._brief(caller, access, compacted=fresh)
        elif kind == "compacting":
            reply = Reply()
        elif await ledger.is_briefing_due(self.database, caller.agent, caller.conversation):
            reply = await self._brief(caller, access, compacted=True)
        else:
            reply = await self._brief(caller, access, compacted=False) if event.get("missed") else Reply()
            reply = reply if reply.text else await self._prompt(caller, access, event["prompt"])
        if kind == "start" and access.place:
            await self.gateway.projects.note(access.place, access.project, caller.agent)
        # One commit, and last: it wakes the app's chores, which would slow the reply.
        if not reply.text:
            async with self.database.transaction(bookkeeping=True) as tx:
                due = kind == "compacting"
                await ledger.hear(tx, caller.agent, caller.conversation, event["client"], briefing_due=due)
        if await self._is_left_out(caller, event.get("prompt", "")):
            async with self.database.transaction(bookkeeping=True) as tx:
                await ledger.leave_out(tx, caller.agent, caller.conversation, now())
        return reply.text

    async def _is_left_out(self, caller: Caller, prompt: str) -> bool:
        """An MCP server knows neither the prompt nor where its agent has moved, and `remember` must."""
        if split_private(prompt)[1]:
            return True
        return bool(caller.folder) and await self.gateway.projects.ignores(locate(caller.folder), caller.agent)

    async def preview_briefing(self, grant: Grant, folder: str) -> Reply:
        """What a conversation that started there now would get, for the person to read."""
        return await self.gateway.preview(await self.gateway.access(grant, folder), *self._briefing("", folder))

    async def _brief(self, caller: Caller, access: Access, *, compacted: bool) -> Reply:
        budget, compose = self._briefing("" if compacted else caller.conversation, caller.folder)
        return await self.gateway.deliver(caller, "briefing", budget, compose, access)

    def _briefing(self, own: str, folder: str) -> tuple[int, Compose]:
        """Its budget, and how to make it without the conversation `own`."""

        async def compose(access: Access, budget: int, sent: Set[str]) -> Reply:
            at_work = bool(access.place and not access.place.is_home)
            known = await self._known(access, folder)
            whole = await briefing.briefing(
                self.database,
                access.reach,
                access.project,
                budget,
                but_conversation=own,
                at_work=at_work,
                but_memories=known,
            )
            # On resume the rest is still in the conversation, and its room is not filled with older memories.
            return briefing.without(whole, sent)

        return min(self.gateway.settings.get(BRIEFING_TOKENS), MOST_TOKENS), compose

    async def _prompt(self, caller: Caller, access: Access, prompt: str) -> Reply:
        prompt = printable(served.strip(prompt[:_MAX_PROMPT])).strip()
        if not prompt or prompt.startswith(_MACHINE_MADE):
            return Reply()

        async def compose(access: Access, budget: int, sent: Set[str]) -> Reply:
            sent = sent | await self._known(access, caller.folder)
            seconds = None if caller.deadline is None else (caller.deadline - time.time()) * _SEARCH_SHARE
            return await self.gateway.recall.relevant(
                prompt, access.reach, budget, skip=sent, conversation=caller.conversation, seconds=seconds
            )

        budget = min(self.gateway.settings.get(PROMPT_TOKENS), MOST_TOKENS)
        return await self.gateway.deliver(caller, "prompt", budget, compose, access)

    async def _known(self, access: Access, folder: str) -> frozenset[str]:
        """The memories that the agent has from its own files."""
        return await known_to(self.database, access.grant.agent, access.grant.places, folder)


def caller_of(event: dict[str, Any]) -> Caller:
    conversation = printable(event["conversation"]) or "unnamed"
    folder = printable(event["folder"])
    return Caller(agent_name(event["agent"]), conversation, folder, event["token"], event["deadline"], event["client"])
