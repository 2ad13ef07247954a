"""What recall's ranking cannot find for the person. Each match holds every word, and the newest come first."""

from collections.abc import Sequence
from dataclasses import asdict

from afterword.conversations.listing import Filter
from afterword.recall.query import expression, term_root
from afterword.store.database import Queries, Row, each
from afterword.store.rows import PROJECT_COLUMNS
from afterword.text.stems import prefix

_MOST_TITLES = 5
_MOST_MESSAGES = 40
_UNLEARNED_READ = 20_000
_HOLDS = "NOT EXISTS (SELECT 1 FROM json_each(:roots) WHERE NOT instr(lower({}), value))".format
_PLACE = "ifnull(c.source = :source, 1) AND (:project_id IS NULL OR c.project_id = :project_id)"
_TIME = "(:since IS NULL OR m.said_at >= :since) AND (:until IS NULL OR m.said_at < :until)"
_COLUMNS = f"m.id, m.said_at, m.speaker, m.role, c.project_id, {PROJECT_COLUMNS}"
_JOINS = "CROSS JOIN conversations c ON c.id = m.conversation_id LEFT JOIN projects p ON p.id = c.project_id"


async def by_title(db: Queries, terms: Sequence[str], only: Filter) -> list[str]:
    """Their sources' ids. Titles are in no index."""
    return await db.column(
        f"""SELECT external_id FROM conversations c WHERE title != '' AND {_PLACE} AND {_HOLDS("title")}
            ORDER BY id DESC LIMIT {_MOST_TITLES}""",
        _values(terms, only),
    )


async def not_learned(db: Queries, terms: Sequence[str], only: Filter) -> list[Row]:
    """A message is indexed only once it is learned, so the newest of the others are read through."""
    return await db.all(
        f"""SELECT {_COLUMNS}, m.text FROM (
                SELECT * FROM (SELECT id FROM messages WHERE job_id IS NULL ORDER BY id DESC LIMIT {_UNLEARNED_READ})
                UNION ALL SELECT * FROM (
                    SELECT m.id FROM jobs j CROSS JOIN messages m ON m.job_id = j.id
                    WHERE j.state IN ('queued', 'consent', 'learning', 'failed')
                    ORDER BY j.said_at DESC LIMIT {_UNLEARNED_READ})
            ) CROSS JOIN messages m USING (id) {_JOINS}
            WHERE {_PLACE} AND {_TIME} AND {_HOLDS("m.text")} ORDER BY m.said_at DESC LIMIT {_MOST_MESSAGES}""",
        _values(terms, only),
    )


async def within(db: Queries, terms: Sequence[str], only: Filter) -> list[Row]:
    """Recall knows no agent or date, so all its best may lie outside such a filter."""
    if not (only.source or only.since or only.until):
        return []
    indexed_last = (
        f"""SELECT * FROM (
                SELECT {_COLUMNS}, s.text FROM {index}(:search) found CROSS JOIN passages s ON s.id = found.rowid
                CROSS JOIN messages m ON m.id = s.message_id {_JOINS}
                WHERE {_PLACE} AND {_TIME} ORDER BY found.rowid DESC LIMIT {_MOST_MESSAGES})"""
        for index in ("passage_words", "assistant_words")
    )
    search = f"text: ({' AND '.join(map(expression, terms))})"
    return await db.all(
        f"{' UNION ALL '.join(indexed_last)} ORDER BY said_at DESC", _values(terms, only) | {"search": search}
    )


def _values(terms: Sequence[str], only: Filter) -> dict[str, object]:
    roots = [prefix(term_root(word)) if word.isascii() else word for term in terms for word in term.split()]
    return {"roots": each(roots), **asdict(only)}
