"""Why something is hidden from all but the person, and where each cause is read from.

To add a cause, name it in `Cause`. Then write its rows with `suppressions`, or, if the database tells of it already,
add a query to `_QUERIES`. Every reader obeys it from then on.
"""

from enum import StrEnum
from typing import NamedTuple

from afterword.domain.scope import Reach
from afterword.domain.time import Moment
from afterword.store.database import Queries
from afterword.store.rows import IN_REACH, reach_values
from afterword.store.tidyings import MERGES


class Cause(StrEnum):
    UNAPPROVED = "unapproved"  # the person's words behind a waiting or rejected change
    PRIVATE = "private"  # a private memory
    EDITED = "edited"  # a detail that was edited out of a memory or a proposal
    LIFE_FACT = "life-fact"  # one that was not approved
    FOLLOW_UP = "follow-up"  # it may take up a life fact of its conversation in other words
    REQUEST = "request"  # a request to forget it waits for the person, or, with no change, for the purge
    FORGOTTEN = "forgotten"  # it may retell something forgotten, but not surely enough to be erased
    NEVER_STORED = "never-stored"  # said in private tags, in a private pause or in an ignored folder
    BY_HAND = "by-hand"  # the person hid it while reading its conversation


# Stands in place of a cause, in the row of a sentence that the person says repeats nothing forgotten.
UNHIDDEN = "unhidden"


class Echoes(StrEnum):
    """Which other sentences are hidden with a claim."""

    NONE = "none"
    NEARBY = "nearby"  # repeats in its own conversation
    REPEATS = "repeats"  # repeats anywhere
    MENTIONS = "mentions"  # repeats anywhere, and in its own conversation what has one distinctive word of it
    IF_PERSONAL = "if-personal"  # as MENTIONS, for each of its sentences that gives something away


class Suppression(NamedTuple):
    cause: str
    echoes: str
    said_in: str  # the source's id of the conversation
    message_id: int | None
    quote: str  # the sentences of that message that it touches are hidden
    claim: str  # a memory's or a proposal's wording of it
    approved: str  # what the person has since let agents have in its place


class Unstored(NamedTuple):
    """A claim whose words were forgotten, or never stored."""

    hashes: str
    said_in: str
    checked_until: Moment  # what was said there by then was compared with the words themselves


_ACTIVE = "(s.change_id IS NULL OR (SELECT state FROM changes WHERE id = s.change_id) = 'waiting')"
# Tables and a condition: each message `m` that a request to forget covers now, and `s`, which says how much of it.
REQUESTED = f"""messages m CROSS JOIN suppressions s ON s.message_id = m.id OR s.conversation_id = m.conversation_id
                WHERE +s.cause = '{Cause.REQUEST}' AND {_ACTIVE}"""
# Forgetting takes a memory's earlier versions too, and what it was merged into, so a request hides those with it.
_WITHHELD = f"""WITH RECURSIVE withheld (id) AS (
    SELECT target_id FROM changes WHERE target_id IS NOT NULL AND +state = 'waiting'
    UNION SELECT memory_id FROM suppressions s WHERE memory_id IS NOT NULL AND cause != '{Cause.EDITED}' AND {_ACTIVE}
    UNION SELECT older.id FROM withheld JOIN memories older ON older.replaced_by = withheld.id
    UNION SELECT t.kept_id FROM withheld CROSS JOIN {MERGES} AND t.retired_id = withheld.id
) SELECT id FROM withheld"""
EDITED_MEMORIES = f"SELECT memory_id FROM suppressions WHERE cause = '{Cause.EDITED}'"  # the old wordings
UNSHARED_MEMORIES = f"{_WITHHELD} UNION ALL {EDITED_MEMORIES}"
HIDDEN_MEMORIES = f"({UNSHARED_MEMORIES} UNION ALL SELECT id FROM received_memories WHERE agents = 'none')"

# Whether the change `c` with the quote `e` is about the person. "origin/main" is not, whatever a curator took it for.
_SAYS_I = " OR ".join(
    f"' ' || e.quote || ' ' || c.text LIKE '% {word}%'" for word in ("I ", "I''", "I’", "im ", "my ", "user ", "user''")
)
_ECHOES_OF_CHANGE = f"""CASE
    WHEN c.category IN ('fact', 'plan') AND ({_SAYS_I} OR c.scope = 'personal' AND e.quote LIKE '% % %'
                                             AND c.id NOT IN (SELECT change_id FROM old_changes)) THEN 'mentions'
    WHEN c.scope != 'project' AND c.category = 'preference' AND ({_SAYS_I}) OR c.scope = 'private' AND c.key NOT LIKE
         '% private %' THEN 'repeats'
    WHEN e.kind = 'agent' THEN 'nearby'
    ELSE 'none' END"""
_ECHOES_OF_MEMORY = "iif(k.category IN ('fact', 'plan'), 'mentions', 'repeats')"
_EVIDENCE = "ifnull(e.conversation, ''), e.message_id, ifnull(e.quote, '')"
_WITH_EVIDENCE = "memories k LEFT JOIN evidence e ON e.memory_id = k.id"
# The person's message that the message `m` replies to.
ANSWERED = """iif(m.role = 'assistant', (SELECT id FROM messages WHERE conversation_id = m.conversation_id AND id < m.id
                                         AND role = 'user' ORDER BY id DESC LIMIT 1), NULL)"""
_OF_MESSAGE = "CROSS JOIN conversations c ON c.id = m.conversation_id"

# The person's message whose turn was under way when an agent sent the quote `e`.
PROMPT_OF_CALL = """(SELECT m.id FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                     WHERE c.external_id = e.conversation AND m.role = 'user' AND m.said_at <= e.said_at
                     ORDER BY m.said_at DESC LIMIT 1)"""

# A lesson is the work itself, so its sentences stay as their conversation is. A tidy-up's quotes are copies.
_CHANGES = f"""SELECT '{Cause.UNAPPROVED}' AS cause, {_ECHOES_OF_CHANGE}, {_EVIDENCE}, c.text, ''
               FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
               WHERE c.kind = 'keep' AND c.category != 'lesson' AND e.copy_of IS NULL AND c.state IN"""
_QUERIES = (
    # A rule that was said outside any project is private only for want of one.
    f"""SELECT '{Cause.PRIVATE}', iif(k.category IN ('convention', 'decision') AND EXISTS (
                   SELECT 1 FROM changes WHERE memory_id = k.id AND key LIKE '% private %'
               ), 'none', {_ECHOES_OF_MEMORY}), {_EVIDENCE}, k.text, ''
        FROM {_WITH_EVIDENCE} WHERE k.scope = 'private' AND NOT :private""",
    f"""SELECT '{Cause.REQUEST}', {_ECHOES_OF_MEMORY}, {_EVIDENCE}, k.text, ''
        FROM {_WITH_EVIDENCE} WHERE k.id IN ({_WITHHELD})""",
    f"""SELECT s.cause, {_ECHOES_OF_MEMORY}, {_EVIDENCE}, k.text,
               ifnull((SELECT text FROM memories WHERE id = k.replaced_by), '')
        FROM suppressions s CROSS JOIN {_WITH_EVIDENCE} WHERE s.cause = '{Cause.EDITED}' AND k.id = s.memory_id""",
    # Of the words in which it was proposed, only the quote is left.
    f"""SELECT '{Cause.EDITED}', {_ECHOES_OF_MEMORY}, {_EVIDENCE}, e.quote, k.text
        FROM changes c INDEXED BY reworded_changes
        CROSS JOIN memories k ON k.id = c.memory_id CROSS JOIN evidence e ON e.change_id = c.id
        WHERE c.reworded AND e.copy_of IS NULL""",
    f"""SELECT s.cause,
               iif(m.role = 'user' AND s.cause IN ('{Cause.LIFE_FACT}', '{Cause.REQUEST}', '{Cause.BY_HAND}'),
                   'mentions', 'none'),
               c.external_id, m.id, s.sentence, iif(s.claim = '', s.sentence, s.claim),
               iif(s.cause = '{Cause.LIFE_FACT}', ifnull((
                   SELECT group_concat(k.text, char(10)) FROM evidence e CROSS JOIN memories k ON k.id = e.memory_id
                   WHERE e.id IN (SELECT id FROM evidence WHERE message_id IN (m.id, {ANSWERED}) UNION ALL
                                  SELECT id FROM evidence WHERE conversation = c.external_id AND kind = 'agent')
                     AND {IN_REACH.format("k")} AND k.id NOT IN ({UNSHARED_MEMORIES})), ''), '')
        FROM suppressions s CROSS JOIN messages m ON m.id = s.message_id {_OF_MESSAGE}
        WHERE s.sentence != '' AND {_ACTIVE}""",
    *(
        f"""SELECT s.cause, iif(m.role = 'user', 'if-personal', 'none'), c.external_id, m.id, m.text, '', ''
            FROM suppressions s CROSS JOIN messages m ON {whole} {_OF_MESSAGE} WHERE s.sentence = '' AND {_ACTIVE}"""
        for whole in ("m.id = s.message_id", "m.conversation_id = s.conversation_id")
    ),
)


async def suppressed(db: Queries, reach: Reach) -> tuple[Suppression, ...]:
    """All that is in force for this reader."""
    query = " UNION ALL ".join((f"{_CHANGES} ('waiting', 'rejected')", *_QUERIES))
    return tuple(map(Suppression._make, await db.all(query, reach_values(reach))))


async def decided(db: Queries) -> tuple[Suppression, ...]:
    """Only what the person chose, without what merely lacks their approval."""
    union = " UNION ALL ".join((f"{_CHANGES} ('rejected')", *_QUERIES))
    query = f"SELECT * FROM ({union}) WHERE cause NOT IN ('{Cause.LIFE_FACT}', '{Cause.FOLLOW_UP}')"
    return tuple(map(Suppression._make, await db.all(query, reach_values(Reach()))))


async def unstored(db: Queries) -> tuple[Unstored, ...]:
    rows = await db.all("SELECT hashes, said_in, checked_until FROM suppressions WHERE hashes IS NOT NULL")
    return tuple(map(Unstored._make, rows))
