"""Reading what a search has found. Every text that recall serves comes through here, and so only as it may be shown."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from afterword.domain.memories import Category
from afterword.domain.messages import ActionKind
from afterword.domain.scope import Reach, Scope
from afterword.domain.time import Moment, local_day, moments_of, now
from afterword.privacy.visibility import ORIGIN, SHOWN_MEMORY, Origin, Span, Visibility, visibility_for
from afterword.recall import attachments
from afterword.recall.exchanges import NEXT_PROMPT
from afterword.recall.handles import handle_of
from afterword.recall.replies import ACTION_LABELS, Item, ItemKind, speaker_label
from afterword.store.database import Queries, Row, each
from afterword.store.rows import IN_REACH, PROJECT_COLUMNS, reach_values, scope_from
from afterword.text.dates import Period
from afterword.text.sentences import without_spans

_EACH = "(SELECT value FROM json_each(:each))"
# Whether what the memory `k` says is no longer so. Pass `today`.
IS_EARLIER = """(k.replaced_by IS NOT NULL AND NOT EXISTS (SELECT 1 FROM merged_memories WHERE id = k.id)
                 OR ifnull(k.ends_on < :today, 0))"""
_PASSAGES = f"""
    SELECT s.id, s.text, s.said_at, s.scope, s.project_id, s.by_assistant, m.id AS message_id, s.document_id,
           d.attachment_id,
           m.conversation_id, m.speaker, ifnull(c.source, d.origin) AS source, ifnull(c.external_id, d.title) AS title,
           m.id = (SELECT min(id) FROM messages WHERE conversation_id = m.conversation_id) AS opens,
           {PROJECT_COLUMNS}, {ORIGIN}
    FROM passages s LEFT JOIN documents d ON d.id = s.document_id LEFT JOIN messages m ON m.id = {attachments.MESSAGE}
    LEFT JOIN conversations c ON c.id = m.conversation_id LEFT JOIN projects p ON p.id = s.project_id
    WHERE :archive AND {IN_REACH.format("s")} AND {attachments.MAY_BE_FOUND}"""


@dataclass(slots=True)
class Record:
    """A memory or a passage."""

    item: int  # a passage's id, or a memory's number with a minus
    text: str
    said_at: Moment | None
    speaker: str  # a memory's subject
    message_id: int | None  # of a memory's latest evidence
    conversation_id: int | None
    row: Row
    by_assistant: bool = False
    earlier: bool = False
    hidden: Sequence[Span] = ()  # the sentences of a passage's stored text that `text` lacks
    title: str = ""  # a passage's conversation or document
    quote: str | None = None  # a memory's latest evidence, where the reader may have it
    exchange: int | None = None  # the id of the prompt that a passage is, or answers
    position: int = 0  # where in its passage a paragraph starts
    action: ActionKind | None = None  # for a line of paths or commands, whose `item` is its prompt's

    @property
    def key(self) -> tuple[int, int]:
        return self.item, self.position

    @property
    def is_memory(self) -> bool:
        return self.item < 0

    @property
    def is_lesson(self) -> bool:
        return self.is_memory and self.row["category"] == Category.LESSON

    @property
    def scope(self) -> Scope:
        return scope_from(self.row)

    def as_hit(self, text: str, *, earlier: bool = False, undone: bool = False) -> Item:
        """A passage, with the handle by which to read on."""
        return self.as_item(text, earlier=earlier or undone, handle=handle_of(self.item), undone=undone)

    def as_item(self, text: str, *, earlier: bool = False, handle: str = "", undone: bool = False) -> Item:
        row = self.row
        if self.is_memory:
            origin = {"quote": self.quote, "source": row["source"] or "", "conversation": row["conversation"]}
            origin |= {"is_lesson": self.is_lesson, "account": row["account"] or ""}
            return Item(ItemKind.MEMORY, text, self.said_at, self.scope, self.earlier, row["id"], **origin)
        kind = ItemKind.DOCUMENT if row["document_id"] else ItemKind.PASSAGE
        speaker = "" if row["document_id"] else speaker_label(self.speaker, by_assistant=self.by_assistant)
        return Item(
            ItemKind.ATTACHMENT if row["attachment_id"] else kind,
            text,
            self.said_at,
            self.scope,
            earlier,
            speaker=ACTION_LABELS[self.action] if self.action else speaker,
            source=row["source"],
            conversation=self.title,
            passage_id=self.item,
            message_id=self.message_id,
            attachment_id=row["attachment_id"],
            position=self.position,
            handle=handle,
            undone=undone,
        )


class Records:
    """What one reader may have, today."""

    def __init__(self, db: Queries, reach: Reach) -> None:
        self.db = db
        self.reach = reach
        self.today = local_day(now())
        self._visibility: Visibility | None = None
        self._given = reach_values(reach) | {"today": self.today.isoformat()}

    async def get(self, items: Iterable[int]) -> list[Record]:
        """Those that exist and are within reach, in no order."""
        wanted = list(items)
        passages = await self._passages(f"s.id IN {_EACH}", [item for item in wanted if item > 0])
        return passages + await self._memories(f"k.number IN {_EACH}", [-item for item in wanted if item < 0])

    async def memories_by_id(self, memory_ids: Iterable[str]) -> list[Record]:
        return await self._memories(f"k.id IN {_EACH}", list(memory_ids))

    async def of_messages(self, message_ids: Iterable[int]) -> list[Record]:
        return await self._passages(f"s.message_id IN {_EACH}", list(message_ids))

    async def with_attachments(self, message_ids: Iterable[int]) -> list[Record]:
        """The passages of these messages, and the start of what was attached to them."""
        attached = attachments.FIRST_PASSAGES.format(_EACH)
        return await self._passages(f"(s.message_id IN {_EACH} OR s.id IN ({attached}))", list(message_ids))

    async def successors(self, memories: Iterable[Record]) -> dict[int, Record]:
        """The current memory in place of each of these that was replaced."""
        return await self._by_first_column(
            f"""WITH RECURSIVE later (first, number, next) AS (
                    SELECT number, number, replaced_by FROM memories WHERE number IN {_EACH} AND replaced_by IS NOT NULL
                    UNION SELECT first, k.number, k.replaced_by FROM later JOIN memories k ON k.id = later.next
                ) SELECT -first, -number FROM later WHERE next IS NULL""",
            [-memory.item for memory in memories],
        )

    async def said_during(self, periods: Sequence[Period], count: int) -> list[int]:
        """The newest items of each period: passages and memories said then, and plans for then."""
        if not periods:
            return []
        spans = [
            [*moments_of(period.first, period.last), period.first.isoformat(), period.last.isoformat()]
            for period in periods
        ]
        start, end, first, last = (f"json_extract(period.value, '$[{index}]')" for index in range(4))
        return await self.db.column(
            f"""SELECT * FROM (
                    SELECT s.id FROM json_each(:spans) period CROSS JOIN passages s ON s.id IN (
                        SELECT id FROM passages t WHERE NOT by_assistant AND said_at >= {start} AND said_at < {end}
                        AND {IN_REACH.format("t")} ORDER BY said_at DESC LIMIT :count
                    ) WHERE :archive ORDER BY s.said_at DESC LIMIT :count
                ) UNION ALL SELECT * FROM (
                    SELECT -k.number FROM json_each(:spans) period CROSS JOIN memories k
                    WHERE k.ends_on >= {first} AND ifnull(k.starts_on, k.ends_on) <= {last}
                    AND {IN_REACH.format("k")} LIMIT :count
                ) UNION ALL SELECT * FROM (
                    SELECT -k.number FROM json_each(:spans) period CROSS JOIN memories k
                    WHERE k.pinned IN (0, 1) AND k.said_at >= {start} AND k.said_at < {end}
                    AND {IN_REACH.format("k")} LIMIT :count
                )""",
            self._given | {"spans": json.dumps(spans), "count": count},
        )

    async def around(self, message_ids: Iterable[int]) -> dict[int, tuple[int | None, ...]]:
        """For each message, the ids of five in a row of its conversation, with itself in the middle."""
        beside = """(SELECT id FROM messages WHERE conversation_id = m.conversation_id AND id {0} m.id
                     ORDER BY id {1} LIMIT 1 OFFSET {2})""".format
        rows = await self.db.all(
            f"""SELECT {beside("<", "DESC", 1)}, {beside("<", "DESC", 0)}, m.id,
                       {beside(">", "ASC", 0)}, {beside(">", "ASC", 1)}
                FROM messages m WHERE m.id IN {_EACH}""",
            {"each": each(message_ids)},
        )
        return {row[2]: tuple(row) for row in rows}

    async def prompts_after(self, prompt_ids: Iterable[int]) -> dict[int, Record]:
        """For each prompt, the start of the next one of its conversation."""
        return await self._by_first_column(
            f"""SELECT m.id, (SELECT min(id) FROM passages WHERE message_id = {NEXT_PROMPT})
                FROM messages m WHERE m.id IN {_EACH}""",
            list(prompt_ids),
        )

    async def passages_of(self, conversation: str) -> frozenset[int]:
        """By the source's own id."""
        return frozenset(
            await self.db.column(
                """SELECT s.id FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                   CROSS JOIN passages s ON s.message_id = m.id WHERE c.external_id = ?""",
                (conversation,),
            )
        )

    async def speakers(self) -> list[str]:
        # Steps through the index from name to name, where DISTINCT would read every message's entry.
        return await self.db.column(
            """WITH RECURSIVE names (name) AS (
                   SELECT '' UNION ALL
                   SELECT (SELECT min(speaker) FROM messages WHERE speaker != '' AND speaker > name)
                   FROM names WHERE name IS NOT NULL LIMIT 500
               ) SELECT name FROM names WHERE name != ''"""
        )

    async def add_quotes(self, records: Iterable[Record]) -> None:
        """A quote is part of a conversation, and is shown as that is."""
        memories = [record for record in records if record.is_memory and record.row["quote"]]
        if memories and (self.reach.archive or self.reach.withheld):
            visibility = await self.visibility()
            for memory in memories:
                memory.quote = visibility.shown(memory.row["quote"], Origin.of(memory.row)) or None

    async def visibility(self) -> Visibility:
        self._visibility = self._visibility or await visibility_for(self.db, self.reach)
        return self._visibility

    async def _by_first_column(self, query: str, values: Sequence[int]) -> dict[int, Record]:
        """The second column holds their items."""
        rows = await self.db.all(query, {"each": each(values)}) if values else []
        found = {record.item: record for record in await self.get(item for _, item in rows if item)}
        return {key: found[item] for key, item in rows if item in found}

    async def _passages(self, condition: str, values: Sequence[int | str]) -> list[Record]:
        if not values:
            return []
        rows = await self.db.all(f"{_PASSAGES} AND {condition}", self._given | {"each": each(values)})
        found = []
        for row in rows:
            visibility = await self.visibility()
            hidden = visibility.hidden(row["text"], Origin.of(row))
            if text := without_spans(row["text"], hidden) if hidden else row["text"]:
                title = visibility.title(row["title"], "") if not row["message_id"] else row["title"]
                said = (row["said_at"], row["speaker"] or "", row["message_id"], row["conversation_id"])
                record = Record(row["id"], text, *said, row, bool(row["by_assistant"]), hidden=hidden, title=title)
                record.exchange = row["origin_answers"] or record.message_id
                found.append(record)
        return found

    async def _memories(self, condition: str, values: Sequence[int | str]) -> list[Record]:
        if not values:
            return []
        rows = await self.db.all(
            f"""SELECT -k.number, k.text, k.said_at, k.subject, e.message_id, m.conversation_id,
                       {IS_EARLIER} AS earlier,
                       k.id, k.category, k.replaced_by, k.pinned, k.starts_on, k.ends_on, k.scope, k.project_id,
                       (SELECT said_at FROM memories WHERE id = k.replaced_by) AS replaced_at,
                       (SELECT origin FROM received_memories WHERE id = k.id) AS account,
                       e.quote, e.source, e.conversation, {PROJECT_COLUMNS}, {ORIGIN}
                FROM memories k LEFT JOIN projects p ON p.id = k.project_id
                LEFT JOIN evidence e ON e.id = (
                    SELECT id FROM evidence WHERE memory_id = k.id ORDER BY said_at DESC, id DESC LIMIT 1)
                LEFT JOIN messages m ON m.id = e.message_id LEFT JOIN conversations c ON c.id = m.conversation_id
                WHERE {condition} AND {IN_REACH.format("k")} AND (:withheld OR {SHOWN_MEMORY.format("k")})""",
            self._given | {"each": each(values)},
        )
        return [Record(row[0], row[1], row[2], row[3], row[4], row[5], row, earlier=bool(row[6])) for row in rows]
