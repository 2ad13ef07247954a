"""Conversations' summaries: their lines, the passages that they cover, and which conversations are behind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from afterword.domain.time import Moment
from afterword.store.database import EACH, Row, Transaction, each

OF_CONVERSATION = """FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                     CROSS JOIN passages s ON s.message_id = m.id WHERE c.id = ?"""


@dataclass(frozen=True, slots=True)
class Line:
    passage_id: int
    text: str
    weight: float
    day: str | None = None


async def extend(
    tx: Transaction, conversation_id: int, passage_ids: Sequence[int], size: int, said_at: Moment | None
) -> int:
    """Have the conversation's summary cover these passages too. Returns its id."""
    summary_id: int = await tx.value(
        """INSERT INTO summaries (conversation_id, through, size, unwritten, said_at) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET through = excluded.through, size = size + excluded.size,
               unwritten = unwritten + excluded.size,
               said_at = coalesce(max(said_at, excluded.said_at), said_at, excluded.said_at) RETURNING id""",
        (conversation_id, max(passage_ids), size, size, said_at),
    )
    await tx.run(
        "INSERT INTO summarised (passage_id, summary_id) SELECT value, ? FROM json_each(?)",
        (summary_id, each(passage_ids)),
    )
    return summary_id


async def note_caught_up(tx: Transaction, conversation_id: int, through: int) -> None:
    """Unless it has a later passage."""
    await tx.run(
        f"DELETE FROM unsummarised WHERE conversation_id = ? AND NOT EXISTS (SELECT 1 {OF_CONVERSATION} AND s.id > ?)",
        (conversation_id, conversation_id, through),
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
    await replace_lines(tx, summary["id"], "written", lines)
    return True


async def replace_lines(tx: Transaction, summary_id: int, kind: str, lines: list[Line]) -> None:
    await tx.run("DELETE FROM summary_lines WHERE summary_id = ? AND kind = ?", (summary_id, kind))
    await tx.run_many(
        "INSERT INTO summary_lines (summary_id, kind, passage_id, text, weight, day) VALUES (?, ?, ?, ?, ?, ?)",
        [(summary_id, kind, line.passage_id, line.text, line.weight, line.day) for line in lines],
    )


async def remove_with_lines(tx: Transaction, line_ids: Iterable[int]) -> None:
    """The summaries that hold these lines are made again."""
    holding = f"SELECT summary_id FROM summary_lines WHERE id IN {EACH}"
    await tx.run(f"DELETE FROM summaries WHERE id IN ({holding})", (each(line_ids),))
