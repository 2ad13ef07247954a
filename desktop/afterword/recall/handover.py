"""Handing over an earlier conversation of a project, from its archive."""

import asyncio
import time
from collections.abc import Set
from itertools import pairwise, takewhile

from afterword.domain.scope import Project, Reach
from afterword.domain.time import day_label
from afterword.recall.final_state import announced_step
from afterword.recall.items import passage_items
from afterword.recall.outcomes import tells_outcome
from afterword.recall.replies import ASSISTANT, Item, Packer, Reply, pack
from afterword.recall.summaries import summary_of
from afterword.store.database import Queries, Row
from afterword.text.display import counted, shorten
from afterword.text.tokens import BYTES_PER_TOKEN, count_tokens

_LOOKED_AT = 5000  # the project's newest passages, in which its latest conversations are found
_MOST_PASSAGES = 200
_OTHERS_NAMED = 4
_OPENING_LENGTH = 400
_LONGEST_STEP = 300  # characters
_SUMMARY_SHARE = 0.4
_POLL_SECONDS = 0.2
# `wanted` is a conversation's id, or the name of the agent that had it.
_IS_WANTED = "(c.external_id = :wanted OR (:wanted IN ('', c.source) AND c.external_id != :but))"


def latest_conversations(condition: str, looked_at: int, most: int) -> str:
    """A query for those of the `project`'s newest passages `s` that meet the condition, the latest first."""
    return f"""SELECT id, source, external_id, max(said_at) AS said_at FROM (
                   SELECT c.id, c.source, c.external_id, s.said_at FROM passages s
                   CROSS JOIN messages m ON m.id = s.message_id CROSS JOIN conversations c ON c.id = m.conversation_id
                   WHERE s.project_id = :project AND {condition} ORDER BY s.said_at DESC LIMIT {looked_at}
               ) GROUP BY id ORDER BY said_at DESC, id DESC LIMIT {most}"""


async def conversations(db: Queries, project: Project, *, wanted: str = "", but: str = "") -> list[Row]:
    query = latest_conversations(_IS_WANTED, _LOOKED_AT, 1 + _OTHERS_NAMED)
    return await db.all(query, {"project": project.id, "wanted": wanted, "but": but})


async def newest_not_ready(db: Queries, project: Project, *, wanted: str = "", but: str = "") -> Row | None:
    """The newest conversation, if it has messages that no agent gets until they are learned and screened."""
    row = await db.one(
        f"""SELECT c.id, c.source, c.external_id, max(m.said_at) AS said_at, count(*) AS messages,
                  min(ifnull(j.state IN ('consent', 'failed') OR j.retry_at IS NOT NULL, 0)) AS is_held_up
           FROM messages m CROSS JOIN conversations c ON c.id = m.conversation_id LEFT JOIN jobs j ON j.id = m.job_id
           WHERE (m.job_id IS NULL OR m.job_id IN (
                     SELECT id FROM jobs WHERE state IN ('queued', 'consent', 'learning', 'failed')
                     UNION ALL SELECT job_id FROM unscreened))
             AND m.text != '' AND c.project_id = :project AND {_IS_WANTED}
           GROUP BY c.id ORDER BY said_at DESC, c.id DESC LIMIT 1""",
        {"project": project.id, "wanted": wanted, "but": but},
    )
    if row is None:
        return None
    ready = await conversations(db, project, wanted=wanted, but=but)
    is_newest = not ready or ready[0]["id"] == row["id"] or (row["said_at"] or 0) >= (ready[0]["said_at"] or 0)
    return row if is_newest else None


async def until_ready(db: Queries, project: Project, seconds: float, *, wanted: str = "", but: str = "") -> None:
    """Waits while the newest conversation is being learned, perhaps by another process."""
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        waiting = await newest_not_ready(db, project, wanted=wanted, but=but)
        if not waiting or waiting["is_held_up"]:
            return
        await asyncio.sleep(_POLL_SECONDS)


def not_ready_notice(waiting: Row, found: list[Row]) -> str:
    why = (
        "It waits for the person in Afterword."
        if waiting["is_held_up"]
        else "Ask again shortly, with Afterword running."
    )
    older = f" Older ones, by id: {', '.join(map(_named, found))}." if found else ""
    return f"The newest conversation, {_named(waiting)}, cannot be read until Afterword has learned it. {why}{older}"


async def hand_over(
    db: Queries, reach: Reach, found: list[Row], budget: int, skip: Set[str], lacking: int = 0
) -> Reply:
    """The summary of the first of these conversations, else how it began, and the last turns that fit and are new."""
    chosen, *others = found
    introduction = f"Conversation {_named(chosen)}."
    if lacking:
        introduction += f" It lacks {counted(lacking, 'message')} that Afterword has not learned yet."
    if others and count_tokens(longer := f"{introduction} Others: {', '.join(map(_named, others))}.") < budget // 5:
        introduction = longer
    ids = await db.column(
        """SELECT s.id FROM messages m CROSS JOIN passages s ON s.message_id = m.id
           WHERE m.conversation_id = ? AND s.project_id IS NOT NULL ORDER BY m.id DESC, s.id DESC""",
        (chosen["id"],),
    )
    packer = Packer(budget - count_tokens(introduction + "\n"), skip)
    longest = max(1, packer.room // 2)
    turns = await passage_items(db, ids[:-1][:_MOST_PASSAGES], reach)
    turns = _without_steps(turns)
    opening = await passage_items(db, ids[-1:], reach)
    if len(pack([*opening, *turns], packer.room // BYTES_PER_TOKEN).items) < len(opening) + len(turns):
        start = [item.opening(min(_OPENING_LENGTH, budget * BYTES_PER_TOKEN // 5)) for item in opening]
        opening = _leading_up_to(turns, await summary_of(db, chosen["id"], reach), budget) or start
    for item in [*turns[:1], *opening, *turns[1:]]:
        turn = item.opening(longest)
        if turn.key not in skip and not packer.add(turn) and item not in opening:
            break
    return packer.reply(introduction)


def _without_steps(turns: list[Item]) -> list[Item]:
    """The newest comes first. Steps stay where no report follows them, since they tell how far the work got."""
    unfinished = max(1, len(list(takewhile(_is_step, turns))))
    rest = pairwise(turns[unfinished - 1 :])
    return turns[:unfinished] + [turn for after, turn in rest if after.speaker != ASSISTANT or not _is_step(turn)]


def _is_step(turn: Item) -> bool:
    is_short = turn.speaker == ASSISTANT and len(turn.text) <= _LONGEST_STEP
    return is_short and bool(announced_step(turn.text)) and not tells_outcome(turn.text)


def _leading_up_to(turns: list[Item], summary: list[Item], budget: int) -> list[Item]:
    """The weightiest lines that fit the summary's share, without those of turns that will be there whole."""
    share = int(budget * _SUMMARY_SHARE)
    whole = {turn.passage_id for turn in takewhile(Packer(budget - share).add, turns)}
    return list(filter(Packer(share).add, (line for line in summary if line.passage_id not in whole)))


def _named(row: Row) -> str:
    return f"{shorten(row['external_id'], 200)} ({row['source']}, {day_label(row['said_at'])})"
