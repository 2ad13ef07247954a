"""What recall's ranking cannot find for the person. Each match holds every word, and the newest come first."""

from dataclasses import asdict
from pathlib import Path

from afterword.conversations.listing import Filter
from afterword.recall.query import expression, term_root
from afterword.store.database import Row, each, reading
from afterword.store.rows import PROJECT_COLUMNS
from afterword.text.scripts import folded
from afterword.text.stems import prefix
from afterword.text.terms import keywords

_MOST_TITLES = 5
_MOST_MESSAGES = 40
_UNLEARNED_READ = 20_000
# SQLite lowers ASCII alone. Folding in Python is much slower, so it is only for a query that needs it.
_HOLDS = """NOT EXISTS (SELECT 1 FROM json_each(:roots)
                        WHERE NOT instr(iif(:is_plain, lower({0}), folded({0})), value))""".format
_PLACE = "ifnull(c.source = :source, 1) AND (:project_id IS NULL OR c.project_id = :project_id)"
_TIME = "(:since IS NULL OR m.said_at >= :since) AND (:until IS NULL OR m.said_at < :until)"
_COLUMNS = f"m.id, m.said_at, m.speaker, m.role, c.project_id, {PROJECT_COLUMNS}"
_JOINS = "CROSS JOIN conversations c ON c.id = m.conversation_id LEFT JOIN projects p ON p.id = c.project_id"

# Titles are in no index.
_BY_TITLE = f"""SELECT external_id FROM conversations c WHERE title != '' AND {_PLACE} AND {_HOLDS("title")}
                ORDER BY id DESC LIMIT {_MOST_TITLES}"""
# A message is indexed only once it is learned, so the newest of the others are read through.
_NOT_LEARNED = f"""
    SELECT {_COLUMNS}, m.text FROM (
        SELECT * FROM (SELECT id FROM messages WHERE job_id IS NULL ORDER BY id DESC LIMIT {_UNLEARNED_READ})
        UNION ALL SELECT * FROM (
            SELECT m.id FROM jobs j CROSS JOIN messages m ON m.job_id = j.id
            WHERE j.state IN ('queued', 'consent', 'learning', 'failed')
            ORDER BY j.said_at DESC LIMIT {_UNLEARNED_READ})
    ) CROSS JOIN messages m USING (id) {_JOINS}
    WHERE {_PLACE} AND {_TIME} AND {_HOLDS("m.text")} ORDER BY m.said_at DESC LIMIT {_MOST_MESSAGES}"""
# Recall knows no agent or date, so all its best may lie outside such a filter. Format it with an index.
_WITHIN = f"""SELECT * FROM (
    SELECT {_COLUMNS}, s.text FROM {{}}(:search) found CROSS JOIN passages s ON s.id = found.rowid
    CROSS JOIN messages m ON m.id = s.message_id {_JOINS}
    WHERE {_PLACE} AND {_TIME} ORDER BY found.rowid DESC LIMIT {_MOST_MESSAGES})""".format


async def word_matches(database: Path, query: str, only: Filter, *, names_days: bool) -> tuple[list[str], list[Row]]:
    """The sources' ids of the conversations whose titles match, and messages."""
    terms = keywords(query)
    values = asdict(only) | {
        "roots": each(prefix(term_root(word)) for term in terms for word in term.split()),
        "is_plain": query.isascii() and folded(query) == query.lower(),
        "search": f"text: ({' AND '.join(map(expression, terms))})",
    }
    async with reading(database) as db:
        messages = await db.all(_NOT_LEARNED, values)
        if (only.source or only.since or only.until) and not names_days:
            within = f"{_WITHIN('passage_words')} UNION ALL {_WITHIN('assistant_words')} ORDER BY said_at DESC"
            messages = await db.all(within, values) + messages
        return await db.column(_BY_TITLE, values), messages
