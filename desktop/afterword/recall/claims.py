"""The memories that stand behind passages, and what they mean for them: earlier, or already told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from afterword.domain.time import local_day
from afterword.recall.records import IS_EARLIER, Record, Records
from afterword.store.database import each
from afterword.text.matching import echoed_gists, repeats
from afterword.text.stems import gist


@dataclass(frozen=True)
class Claim:
    """One quote behind one memory."""

    item: int
    text: str
    quote: str
    message_id: int | None
    conversation_id: int | None
    earlier: bool
    successor: int | None

    @cached_property
    def stems(self) -> frozenset[str]:
        return gist(self.text)

    @cached_property
    def echoes(self) -> list[frozenset[str]]:
        return echoed_gists(self.text, self.quote)

    def restates(self, replaced: "Claim") -> bool:
        """One sentence was read in two ways, and is not outdated for that. An edit keeps the same quote."""
        return self.item == replaced.successor and self.quote != replaced.quote and not self.earlier


class Claims:
    def __init__(self, claims: Iterable[Claim] = (), found: Iterable[Record] = ()) -> None:
        # Other conversations may have repeated an earlier memory while it was so.
        self._outdated = [(record, gist(record.text)) for record in found if record.is_memory and record.earlier]
        self._by_message: dict[int | None, list[Claim]] = defaultdict(list)
        self._earlier: dict[int | None, list[Claim]] = defaultdict(list)
        for claim in claims:
            self._by_message[claim.message_id].append(claim)
            if claim.earlier:
                self._earlier[claim.conversation_id].append(claim)

    def behind(self, passage: Record, sentence: str) -> list[Claim]:
        claims = self._by_message.get(passage.message_id, ())
        return [claim for claim in claims if claim.quote and (claim.quote in sentence or sentence in claim.quote)]

    def is_earlier(self, passage: Record, sentences: Iterable[str]) -> bool:
        """Whether one of these is the quote of what is no longer so, or repeats that."""
        echoed = [stems for memory, stems in self._outdated if _held_for(memory, passage)]
        if passage.by_assistant:
            echoed += [stems for claim in self._earlier.get(passage.conversation_id, ()) for stems in claim.echoes]
        for sentence in sentences:
            if own := self.behind(passage, sentence):
                if any(claim.earlier and not any(other.restates(claim) for other in own) for claim in own):
                    return True
            elif any(repeats(gist(sentence), stems) for stems in echoed):
                return True
        return False


def _held_for(memory: Record, passage: Record) -> bool:
    """Whether an earlier memory was still so where, when and for whom the passage was said."""
    same_place = memory.row["project_id"] in (None, passage.row["project_id"])
    same_person = passage.by_assistant or passage.speaker in ("", memory.speaker)
    if not (same_place and same_person) or passage.said_at is None:
        return False
    if (replaced_at := memory.row["replaced_at"]) is not None:
        return bool(passage.said_at < replaced_at)
    return local_day(passage.said_at).isoformat() <= (memory.row["ends_on"] or "")


async def claims_behind(records: Records, found: Sequence[Record]) -> Claims:
    passages = [record for record in found if record.message_id and not record.is_memory]
    successor = "(SELECT -number FROM memories WHERE id = k.replaced_by)"
    columns = f"-k.number, k.text, e.quote, e.message_id, m.conversation_id, {IS_EARLIER}, {successor}"
    given = {
        "today": records.today.isoformat(),
        "messages": each({passage.message_id or 0 for passage in passages}),
        "replies": each({passage.message_id or 0 for passage in passages if passage.by_assistant}),
    }
    # An echo follows soon after what it repeats.
    rows = await records.db.all(
        f"""SELECT {columns} FROM messages m CROSS JOIN evidence e ON e.message_id = m.id
            CROSS JOIN memories k ON k.id = e.memory_id
            WHERE m.id IN (
                SELECT value FROM json_each(:messages) UNION
                SELECT said.id FROM json_each(:replies) CROSS JOIN messages reply ON reply.id = value
                CROSS JOIN messages said ON said.id IN (
                    SELECT id FROM messages WHERE conversation_id = reply.conversation_id AND id < reply.id
                    ORDER BY id DESC LIMIT 5))""",
        given,
    )
    return Claims((Claim(*row) for row in rows), found)
