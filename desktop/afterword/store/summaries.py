"""Conversations' summaries: their lines, the passages that they cover, and which conversations are behind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from afterword.domain.time import Moment
from afterword.store.database import EACH, Row, Transaction, each

OF_CONVERSATION = """FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                     CROSS JOIN passages s ON s.message_id = m.id WHERE c.id = ?"""
# Conditions on the conversation `k`.
IS_BEHIND = """EXISTS (
    SELECT 1 FROM messages m CROSS JOIN passages s ON s.message_id = m.id WHERE m.conversation_id = k.id
    AND s.id > ifnull((SELECT through FROM summaries WHERE conversation_id = k.id), 0))"""
_LAST_SAID = "(SELECT max(said_at) FROM messages WHERE conversation_id = k.id AND text != '')"
_LATEST = 10  # of a project's conversations. A briefing reads three
# It is behind, and either went on after `:before` or is among its project's latest.
IS_DUE = f"""{IS_BEHIND} AND ({_LAST_SAID} >= :before OR k.project_id AND {_LATEST} > (
    SELECT count(*) FROM (SELECT DISTINCT m.conversation_id FROM passages s CROSS JOIN messages m ON m.id = s.message_id
    WHERE s.project_id = k.project_id AND s.said_at > {_LAST_SAID} LIMIT {_LATEST})))"""
_SUMMARY = "(SELECT id FROM summaries WHERE conversation_id = ?)"


class Line(NamedTuple):
    passage_id: int
    text: str
    weight: float
    day: str | None = None


@dataclass(frozen=True, slots=True)
class Extension:
    """More passages under a conversation's summary, and the lines that it has with them."""

    conversation_id: int
    passage_ids: Sequence[int]
    size: int
    said_at: Moment | None
    lines: Mapping[str, Sequence[Line]]  # by kind


async def extend(tx: Transaction, extensions: Sequence[Extension]) -> None:
    await tx.run_many(
        """INSERT INTO summaries (conversation_id, through, size, unwritten, said_at) VALUES (?1, ?2, ?3, ?3, ?4)
           ON CONFLICT DO UPDATE SET through = excluded.through, size = size + excluded.size,
               unwritten = unwritten + excluded.size,
               said_at = coalesce(max(said_at, excluded.said_at), said_at, excluded.said_at)""",
        [(one.conversation_id, max(one.passage_ids), one.size, one.said_at) for one in extensions],
    )
    await tx.run_many(
        f"INSERT INTO summarised (summary_id, passage_id) SELECT {_SUMMARY}, value FROM json_each(?)",
        [(one.conversation_id, each(one.passage_ids)) for one in extensions],
    )
    await _replace_lines(tx, [(one.conversation_id, *lines) for one in extensions for lines in one.lines.items()])


async def note_caught_up(tx: Transaction, conversation_ids: Iterable[int], before: Moment) -> None:
    """Those of these that need no more work until someone asks for their summary."""
    await tx.run(
        f"""DELETE FROM unsummarised WHERE conversation_id IN (SELECT value FROM json_each(:ids)) AND NOT EXISTS (
                SELECT 1 FROM conversations k WHERE k.id = unsummarised.conversation_id AND {IS_DUE})""",
        {"ids": each(conversation_ids), "before": before},
    )


async def reconsider(tx: Transaction, project_ids: Iterable[int]) -> None:
    """These projects have gained or lost conversations, so an old one may now be among their latest."""
    await tx.run(
        f"INSERT OR IGNORE INTO unsummarised SELECT id FROM conversations WHERE project_id IN {EACH}",
        (each(project_ids),),
    )


async def store_written(
    tx: Transaction, summary: Row, through: int | None, lines: list[Line], hidden: Mapping[int, str | None]
) -> bool:
    """What a model wrote. If a passage under it went meanwhile, so did the summary, and nothing is stored."""
    if not await tx.value(
        """UPDATE summaries SET written_through = :through, unwritten = (
               SELECT ifnull(sum(length(s.text)), 0) FROM summarised d JOIN passages s ON s.id = d.passage_id
               WHERE d.summary_id = :id AND d.passage_id > :through)
           WHERE id = :id AND written_through = :before RETURNING 1""",
        {"id": summary["id"], "before": summary["written_through"], "through": through},
    ):
        return False
    await tx.run_many("UPDATE summarised SET hidden = ?2 WHERE passage_id = ?1", hidden.items())
    await _replace_lines(tx, [(summary["conversation_id"], "written", lines)])
    return True


async def _replace_lines(tx: Transaction, lots: Sequence[tuple[int, str, Sequence[Line]]]) -> None:
    """Each lot is a conversation's lines of one kind."""
    await tx.run_many(f"DELETE FROM summary_lines WHERE summary_id = {_SUMMARY} AND kind = ?", [x[:2] for x in lots])
    await tx.run_many(
        f"""INSERT INTO summary_lines (summary_id, kind, passage_id, text, weight, day)
            VALUES ({_SUMMARY}, ?, ?, ?, ?, ?)""",
        [(conversation_id, kind, *line) for conversation_id, kind, lines in lots for line in lines],
    )


async def remove_with_lines(tx: Transaction, line_ids: Iterable[int]) -> None:
    """The summaries that hold these lines are made again."""
    holding = f"SELECT summary_id FROM summary_lines WHERE id IN {EACH}"
    await tx.run(f"DELETE FROM summaries WHERE id IN ({holding})", (each(line_ids),))
