"""The memories that stand behind passages, and what they mean for them: hidden, earlier, or already told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from afterword.domain.echo import gist, repeats
from afterword.domain.scope import Reach
from afterword.domain.text import sentences
from afterword.memory.search.records import WITHHELD, Record
from afterword.storage.database import Queries, each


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

    def restates(self, replaced: "Claim") -> bool:
        """One sentence was read in two ways, and is not outdated for that. An edit keeps the same quote."""
        return self.item == replaced.successor and self.quote != replaced.quote and not self.earlier

    def is_quoted_in(self, passage: Record, sentence: str) -> bool:
        same_message = self.message_id is not None and self.message_id == passage.message_id
        return same_message and bool(self.quote) and (self.quote in sentence or sentence in self.quote)


class Claims:
    def __init__(self, claims: Iterable[Claim], withheld: Sequence[Claim]) -> None:
        self._withheld = withheld
        self._by_message: dict[int | None, list[Claim]] = defaultdict(list)
        self._earlier: dict[int | None, list[Claim]] = defaultdict(list)
        for claim in claims:
            self._by_message[claim.message_id].append(claim)
            if claim.earlier:
                self._earlier[claim.conversation_id].append(claim)

    def hide(self, passage: Record) -> bool:
        """Whether it stands behind a withheld memory, or repeats one."""
        if not self._withheld:
            return False
        if passage.message_id and any(claim.message_id == passage.message_id for claim in self._withheld):
            return True
        said = [gist(sentence) for sentence in sentences(passage.text)]
        return any(repeats(sentence, claim.stems) for claim in self._withheld for sentence in said)

    def behind(self, passage: Record, sentence: str) -> list[Claim]:
        return [
            claim for claim in self._by_message.get(passage.message_id, ()) if claim.is_quoted_in(passage, sentence)
        ]

    def is_earlier(self, passage: Record, sentence: str) -> bool:
        """Whether it is the quote of what is no longer so, or an assistant's echo of that."""
        if own := self.behind(passage, sentence):
            return any(claim.earlier and not any(other.restates(claim) for other in own) for claim in own)
        outdated = self._earlier.get(passage.conversation_id, ()) if passage.by_assistant else ()
        return any(repeats(gist(sentence), claim.stems) for claim in outdated)


async def claims_behind(db: Queries, passages: Sequence[Record], reach: Reach, today: date) -> Claims:
    earlier = "(k.replaced_by IS NOT NULL OR ifnull(k.ends_on < :today, 0))"
    successor = "(SELECT -number FROM memories WHERE id = k.replaced_by)"
    columns = f"-k.number, k.text, ifnull(e.quote, ''), e.message_id, m.conversation_id, {earlier}, {successor}"
    given = {
        "today": today.isoformat(),
        "messages": each({passage.message_id for passage in passages if passage.message_id}),
        "replies": each({passage.message_id for passage in passages if passage.message_id and passage.by_assistant}),
    }
    # An echo follows soon after what it repeats.
    rows = await db.all(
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
    withheld = await db.all(
        f"""SELECT {columns} FROM memories k LEFT JOIN evidence e ON e.memory_id = k.id
            LEFT JOIN messages m ON m.id = e.message_id WHERE NOT :withheld AND k.id IN {WITHHELD}""",
        given | {"withheld": reach.withheld},
    )
    return Claims((Claim(*row) for row in rows), [Claim(*row) for row in withheld])
