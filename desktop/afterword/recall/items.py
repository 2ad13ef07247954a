"""Chosen memories and passages as items of a reply, for callers that list and do not search."""

from collections.abc import Sequence

from afterword.domain.scope import Reach
from afterword.recall.claims import claims_behind
from afterword.recall.records import Records
from afterword.recall.replies import Item
from afterword.store.database import Queries
from afterword.text.sentences import sentences


async def memory_items(db: Queries, memory_ids: Sequence[str], reach: Reach) -> list[Item]:
    """In the order asked for, without those that are out of reach or hidden."""
    records = await Records(db, reach).memories_by_id(memory_ids)
    found = {record.row["id"]: record.as_item(record.text) for record in records}
    return [found[memory_id] for memory_id in memory_ids if memory_id in found]


async def passage_items(db: Queries, passage_ids: Sequence[int], reach: Reach) -> list[Item]:
    """In the order asked for, without what is out of reach or hidden."""
    reader = Records(db, reach)
    records = await reader.get(passage_ids)
    claims = await claims_behind(reader, records)
    found = {one.item: one.as_item(one.text, earlier=claims.is_earlier(one, sentences(one.text))) for one in records}
    return [found[passage_id] for passage_id in passage_ids if passage_id in found]
