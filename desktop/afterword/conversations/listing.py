"""The list of kept conversations. One that passed through several projects is listed once."""

from dataclasses import asdict, dataclass

from afterword.domain.scope import Project
from afterword.domain.time import Moment
from afterword.store.database import Queries, Row
from afterword.store.rows import PROJECT_COLUMNS, project_from
from afterword.system.threads import in_daemon_thread
from afterword.text.display import one_line, shorten
from afterword.text.titles import REQUESTS_TRIED, title_from

# The rows `c` of the conversation `o`, and their messages `m`.
OF_CONVERSATION = """conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                     AND c.external_id = o.external_id AND c.source = o.source"""
ONLY_ATTACHED = "m.text = '' AND EXISTS (SELECT 1 FROM message_attachments WHERE message_id = m.id)"

_TITLE_LENGTH = 80
_REQUEST = f"""(SELECT substr(text, 1, 600) FROM messages WHERE id = (
    SELECT m.id FROM {OF_CONVERSATION} WHERE m.role = 'user' AND m.text != '' AND NOT m.picked
    AND c.id = o.first ORDER BY m.id LIMIT 1 OFFSET {{0}}))"""
_OPENING = """(SELECT substr(text, 1, 600) FROM messages WHERE id = (
    SELECT min(id) FROM messages WHERE conversation_id = o.first AND text != ''))"""
_TIME = "(SELECT {0}(said_at) FROM messages WHERE conversation_id = c.id AND text != '')"


@dataclass(frozen=True, slots=True)
class Filter:
    source: str | None = None
    project_id: int | None = None
    since: Moment | None = None  # something was said in it from then on
    until: Moment | None = None  # and before then


@dataclass(frozen=True, slots=True)
class Overview:
    source: str
    external_id: str
    title: str  # never empty
    project: Project | None  # the one that was asked for, or else its first
    started_at: Moment | None
    ended_at: Moment | None
    messages: int
    folder: str = ""  # in which its agent was started, if that is known

    @property
    def key(self) -> str:
        return f"{self.source} {self.external_id}"


async def overviews(
    db: Queries, where: str, values: dict[str, object], only: Filter, *, by_start: bool, limit: int, offset: int
) -> list[Overview]:
    """Newest first. `where` is a condition on the row `c`."""
    order = f"{'started_at' if by_start else 'ended_at'} DESC, first DESC"
    rows = await db.all(
        f"""WITH parts AS MATERIALIZED (
                SELECT c.*, {_TIME.format("min")} AS started_at, {_TIME.format("max")} AS ended_at FROM conversations c
                WHERE {where} AND ifnull(source = :source, 1)
                AND (:project_id IS NULL OR external_id IN (
                    SELECT external_id FROM conversations WHERE project_id = :project_id))
                AND EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id AND text != '')
            ), listed AS MATERIALIZED (
                SELECT source, external_id, max(title) AS title, min(id) AS first,
                       min(started_at) AS started_at, max(ended_at) AS ended_at
                FROM parts GROUP BY external_id, source
                HAVING (:project_id IS NULL OR max(project_id = :project_id))
                AND (:since IS NULL OR max(ended_at) >= :since) AND (:until IS NULL OR min(started_at) < :until)
                ORDER BY {order} LIMIT :limit OFFSET :offset
            ) SELECT o.*, p.id AS project_id, {PROJECT_COLUMNS},
                   (SELECT folder FROM conversations WHERE id = o.first) AS started_in, {_OPENING} AS opening,
                   (SELECT count(*) FROM {OF_CONVERSATION} WHERE m.text != '')
                   + (SELECT count(*) FROM {OF_CONVERSATION} WHERE {ONLY_ATTACHED}) AS messages,
                   {", ".join(f"{_REQUEST.format(n)} AS request{n}" for n in range(REQUESTS_TRIED))}
            FROM listed o LEFT JOIN projects p ON p.id = ifnull(:project_id, (
                SELECT project_id FROM conversations WHERE external_id = o.external_id AND source = o.source
                AND project_id IS NOT NULL ORDER BY id LIMIT 1))
            ORDER BY {order}""",
        values | asdict(only) | {"limit": limit, "offset": offset},
    )
    return await in_daemon_thread(lambda: list(map(_overview, rows)))


def _overview(row: Row) -> Overview:
    request = title_from((row[f"request{n}"] for n in range(REQUESTS_TRIED)), row["opening"])
    title = one_line(row["title"]) or shorten(request or "Conversation", _TITLE_LENGTH)
    times = row["started_at"], row["ended_at"]
    name = row["source"], row["external_id"]
    return Overview(*name, title, project_from(row), *times, row["messages"], row["started_in"])
