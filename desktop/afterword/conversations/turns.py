"""A conversation's messages in order, each with what was learned from it and what agents cannot see of it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from afterword.conversations.listing import OF_CONVERSATION, ONLY_ATTACHED, Overview
from afterword.domain.attachments import Attachment
from afterword.domain.messages import ActionKind, Message
from afterword.domain.scope import Project, Reach
from afterword.domain.time import MINUTE
from afterword.privacy.causes import Cause
from afterword.privacy.visibility import ORIGIN, Origin, Span, visibility_for
from afterword.store.attachment_listing import Attachments
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.rows import PROJECT_COLUMNS, message_from, project_from
from afterword.system.threads import in_daemon_thread

_PAUSE = 10 * MINUTE
_TURNS = f"""
    SELECT m.*, c.project_id, {PROJECT_COLUMNS}, {ORIGIN},
        (SELECT json_group_array(a.id) FROM message_attachments ma CROSS JOIN attachments a ON a.id = ma.attachment_id
         WHERE ma.message_id = m.id AND +a.state != 'rejected') AS attached,
        (SELECT json_group_array(json_array(statement, standing, id)) FROM (
            SELECT DISTINCT ifnull(k.text, h.text) AS statement, k.id,
                   iif(k.id IS NULL, h.state, iif(k.replaced_by IS NULL, 'kept', 'replaced')) AS standing
            FROM evidence e LEFT JOIN memories k ON k.id = e.memory_id LEFT JOIN changes h ON h.id = e.change_id
            WHERE e.message_id = m.id AND h.kind IS NOT 'forget' AND statement != '' ORDER BY e.id)) AS learned,
        (SELECT json_group_array(json_array(kind, text)) FROM (
            SELECT * FROM actions WHERE message_id = m.id ORDER BY id)) AS actions,
        (SELECT json_group_array(sentence) FROM suppressions
         WHERE message_id = m.id AND +cause = '{Cause.BY_HAND}') AS by_hand
    FROM messages m CROSS JOIN conversations c ON c.id = m.conversation_id
    LEFT JOIN projects p ON p.id = c.project_id"""


class Entry(NamedTuple):
    """A message's place in its conversation, without its text."""

    id: int
    length: int
    continues: bool  # the same assistant wrote the one before, shortly before


class Learned(NamedTuple):
    text: str
    state: str  # kept, replaced, waiting or rejected
    memory_id: str | None


@dataclass(frozen=True, slots=True)
class Turn:
    message: Message
    project: Project | None
    attachments: tuple[Attachment, ...]
    learned: tuple[Learned, ...]
    actions: tuple[tuple[ActionKind, str], ...]  # what the agent edited and ran in reply
    hidden: tuple[tuple[Span, Cause], ...]  # sentences that an agent of its project would not get
    hidden_by_hand: tuple[str, ...]  # the sentences that the person hid here; "" stands for all


async def outline(db: Queries, conversation: Overview) -> list[Entry]:
    """In the order said. What was read in one go keeps its source's order, since sources' clocks are not exact."""
    rows = await db.all(
        f"""SELECT m.id, length(m.text), m.said_at, m.captured_at, m.late, m.role = 'assistant' AND m.speaker = ''
            FROM (SELECT ? AS source, ? AS external_id) o CROSS JOIN {OF_CONVERSATION}
            WHERE +m.text != '' OR {ONLY_ATTACHED} ORDER BY m.id""",
        (conversation.source, conversation.external_id),
    )
    placed, at, batch = [], 0, None
    for message_id, length, said_at, captured_at, late, by_assistant in rows:
        if not late:
            at, batch = max(at, said_at or 0) if captured_at == batch else said_at or at, captured_at
        placed.append((said_at or at if late else at, message_id, length, by_assistant))
    return [
        Entry(message_id, length, bool(by_assistant and before[3] and at - before[0] < _PAUSE))
        for before, (at, message_id, length, by_assistant) in pairwise([(0, 0, 0, False), *sorted(placed)])
    ]


async def turns(db: Queries, message_ids: Sequence[int]) -> list[Turn]:
    """In the order asked for, without those that are gone."""
    rows = await db.all(f"{_TURNS} WHERE m.id IN {EACH}", (each(message_ids),))
    files = await Attachments(db).get_many(one for row in rows for one in json.loads(row["attached"]))
    visibility = await visibility_for(db, Reach(every_project=True))

    def turn(row: Row) -> Turn:
        return Turn(
            message_from(row),
            project_from(row),
            tuple(file for file in files if file.id in json.loads(row["attached"])),
            tuple(Learned(*one) for one in json.loads(row["learned"])),
            tuple((ActionKind(kind), text) for kind, text in json.loads(row["actions"])),
            tuple(visibility.causes(row["text"], Origin.of(row)._replace(unscreened=False))),
            tuple(json.loads(row["by_hand"])),
        )

    built = await in_daemon_thread(lambda: {row["id"]: turn(row) for row in rows})  # a long message takes a while
    return [built[message_id] for message_id in message_ids if message_id in built]
