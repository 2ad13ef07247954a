"""The paths that exchanges edited and the commands that they ran, as far as a reader may have them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from afterword.domain.messages import ActionKind
from afterword.domain.scope import Reach
from afterword.privacy.visibility import Origin
from afterword.recall.keywords import Matches
from afterword.recall.query import expression
from afterword.recall.records import Record, Records
from afterword.store.database import EACH, Queries, each
from afterword.store.rows import IN_REACH, reach_values

_NEWEST = 200  # actions for each term

Actions = dict[ActionKind, list[str]]


async def find(db: Queries, terms: Sequence[str], reach: Reach) -> Matches:
    """An action stands for the first passage of its prompt."""
    lists = await db.column(
        f"""SELECT (SELECT json_group_array(DISTINCT id) FROM (
                       SELECT s.id FROM action_words(search.value) found CROSS JOIN actions a ON a.id = found.rowid
                       CROSS JOIN passages s ON s.id = (SELECT min(id) FROM passages WHERE message_id = a.message_id)
                       WHERE {IN_REACH.format("s")} ORDER BY found.rowid DESC LIMIT {_NEWEST}))
            FROM json_each(:searches) search WHERE :archive AND EXISTS (SELECT 1 FROM actions)""",
        reach_values(reach) | {"searches": json.dumps([expression(term) for term in terms])},
    )
    return Matches([sorted(json.loads(rows)) for rows in lists] or [[] for _ in terms])


async def shown_actions(records: Records, prompts: Iterable[Record]) -> dict[int, Actions]:
    """By the item of a passage of their prompt. A command may spell out anything that is hidden there."""
    # An attachment may be within a reach that its conversation is not.
    by_message = {prompt.message_id or 0: prompt for prompt in prompts if not prompt.row["document_id"]}
    rows = await records.db.all(
        f"""SELECT m.id, a.kind, a.text, (SELECT text FROM messages WHERE id = m.id AND a.id = (
                       SELECT min(id) FROM actions WHERE message_id = m.id))
            FROM messages m CROSS JOIN actions a ON a.message_id = m.id WHERE m.id IN {EACH} ORDER BY a.id""",
        (each(by_message),),
    )
    found: dict[int, Actions] = defaultdict(lambda: defaultdict(list))
    if not rows:
        return found
    visibility, partly_hidden = await records.visibility(), set()
    for message_id, kind, text, prompt_text in rows:
        prompt = by_message[message_id]
        origin = Origin.of(prompt.row)
        if prompt_text and visibility.hidden(prompt_text, origin):
            partly_hidden.add(message_id)
        is_hidden = kind == ActionKind.COMMAND and message_id in partly_hidden
        if not (is_hidden or visibility.hides_action(text, origin)):
            found[prompt.item][ActionKind(kind)].append(text)
    return found


def action_record(prompt: Record, kind: ActionKind, texts: Sequence[str], most: int) -> Record:
    """One line for the first few. It follows its prompt."""
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    text = (", " if kind is ActionKind.EDIT else " ; ").join(texts[:most]) + rest
    position = len(prompt.text) + list(ActionKind).index(kind)
    return replace(prompt, text=text, by_assistant=True, hidden=(), action=kind, position=position)
