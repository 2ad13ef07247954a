"""Where exchanges begin and end. One is a prompt, and all that the agent answered to it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from afterword.privacy.causes import ANSWERED
from afterword.store.database import EACH, Queries, each

# The prompt that follows the message `m`.
NEXT_PROMPT = """(SELECT id FROM messages WHERE conversation_id = m.conversation_id AND id > m.id AND role = 'user'
                  ORDER BY id LIMIT 1)"""


class Exchange(NamedTuple):
    passages: list[int]  # in order
    next_prompt: int | None


Exchanges = dict[int, Exchange]  # by the id of the prompt


async def exchanges_of(db: Queries, passage_ids: Iterable[int]) -> Exchanges:
    """Those that these passages are in, if they are work: in a project, or with actions."""
    prompts = f"""SELECT ifnull({ANSWERED}, m.id) FROM passages s CROSS JOIN messages m ON m.id = s.message_id
                  WHERE s.id IN {EACH} AND (s.project_id OR EXISTS (SELECT 1 FROM actions WHERE message_id = m.id))"""
    return await _read(db, prompts, passage_ids)


async def exchanges_at(db: Queries, prompt_ids: Iterable[int]) -> Exchanges:
    return await _read(db, f"SELECT value FROM {EACH}", prompt_ids)


async def _read(db: Queries, prompts: str, values: Iterable[int]) -> Exchanges:
    rows = await db.all(
        f"""WITH bounds AS MATERIALIZED (
                SELECT id, conversation_id, {NEXT_PROMPT} AS next FROM messages m WHERE id IN ({prompts}))
            SELECT id, next, (
                SELECT json_group_array(s.id) FROM messages m CROSS JOIN passages s ON s.message_id = m.id
                WHERE m.conversation_id = b.conversation_id AND m.id >= b.id AND m.id < ifnull(b.next, 1 << 62)
            ) FROM bounds b""",
        (each(values),),
    )
    return {prompt: Exchange(json.loads(passages), after) for prompt, after, passages in rows if passages != "[]"}
