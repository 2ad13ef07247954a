"""DotClaw's memory requests. Who asks is decided by the mailbox, whatever a request says of itself."""

from collections.abc import Awaitable, Iterable
from typing import Any

from afterword.agents.gateway import Caller
from afterword.agents.tools import Tools
from afterword.domain.errors import AfterwordError, NotFoundError, UsageError
from afterword.domain.memories import Category, Statement
from afterword.recall.replies import Reply
from afterword.system.chores import explained
from afterword.text.display import printable, shorten

MAX_ITEMS = 50
GROUPS_AND_MODELS = ("list_groups", "register_group", "remove_group", "set_model")

_TOKENS_PER_ITEM = 100
_SCOPES = {"user": "personal", "global": "personal"}


def not_supported(kind: str) -> UsageError:
    managing = "Afterword does not manage groups or models." if kind in GROUPS_AND_MODELS else ""
    return UsageError(f"{shorten(kind, 40)!r} is not supported.", managing)


async def outcome(field: str, work: Awaitable[object]) -> dict[str, object]:
    try:
        return {"ok": True, field: await work}
    except Exception as error:
        return {"ok": False, "error": str(explained("The request", error))}


async def answer_request(tools: Tools, caller: Caller, request: dict[str, Any]) -> object:
    """The response's result. Raises an AfterwordError to refuse."""
    kind, payload = str(request.get("type")), request.get("payload") or {}
    if not isinstance(payload, dict):
        raise UsageError("The payload is not an object.")
    if payload.get("target_group") not in (None, "", caller.agent):
        raise UsageError("Naming another group is not supported.", "A mailbox has its own grant, and no other.")
    match kind:
        case "memory_search":
            # A sandbox starts anew for each run, so it is sent again what an earlier run has had.
            limit = _limit(payload)
            budget = limit and (limit + 1) * _TOKENS_PER_ITEM
            return _records(await tools.recall(caller, text_in(payload, "query"), budget, repeats=True))
        case "memory_list":
            return _records(await tools.list_memories(caller, limit=_limit(payload)))
        case "memory_stats":
            return await tools.status(caller)
        case "memory_upsert":
            return await _each(_remember(tools, caller, item) for item in _list(payload, "items"))
        case "memory_forget":
            ids = _list(payload, "ids") if payload.get("ids") else [await _id_by_words(tools, caller, payload)]
            return await _each(tools.forget(caller, str(memory_id)) for memory_id in ids)
    raise not_supported(kind)


async def _remember(tools: Tools, caller: Caller, item: object) -> str:
    fields = item if isinstance(item, dict) else {"content": item}
    text = text_in(fields, "text" if "content" not in fields and "text" in fields else "content")
    kind = Category.LESSON if fields.get("kind") == Category.LESSON else None
    return await tools.remember(caller, text, _SCOPES.get(str(fields.get("scope"))), kind)


async def _id_by_words(tools: Tools, caller: Caller, payload: dict[str, Any]) -> str | None:
    statement = Statement(text_in(payload, "content"))
    if not (held := await tools.find_equal(await tools.gateway.admit(caller), statement)):
        raise NotFoundError("No memory has those words.", "Search for it, and give its id.")
    return held.memory_id


def _records(reply: Reply) -> dict[str, object]:
    return {"count": len(reply.items), "text": reply.text}


async def _each(calls: Iterable[Awaitable[str]]) -> dict[str, object]:
    """One bad item does not stop the others."""
    outcomes = [await outcome("text", call) for call in calls]
    if not any(each["ok"] for each in outcomes):
        raise AfterwordError(str(outcomes[0]["error"]))
    return {"items": outcomes}


def text_in(fields: dict[str, Any], name: str) -> str:
    if not isinstance(text := fields.get(name), str):
        raise UsageError(f"{name} is missing, or is not text.")
    return printable(text)


def _list(fields: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(items := fields.get(name), list) or not 0 < len(items) <= MAX_ITEMS:
        raise UsageError(f"{name} must be a list of 1 to {MAX_ITEMS} entries.")
    return items


def _limit(fields: dict[str, Any]) -> int | None:
    limit = fields.get("limit")
    return min(limit, MAX_ITEMS) if isinstance(limit, int) and limit > 0 else None
