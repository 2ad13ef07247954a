"""Reading on from a hit: its exchange, and then the turns on either side, for as long as the budget lasts."""

from collections.abc import Sequence, Set

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.messages import ActionKind
from afterword.recall.actions import action_record, shown_actions
from afterword.recall.claims import claims_behind
from afterword.recall.handles import passage_of
from afterword.recall.paragraphs import paragraphs
from afterword.recall.records import Record, Records
from afterword.recall.replies import Packer, Reply, in_turn
from afterword.recall.reversals import reversals_of
from afterword.store.database import Queries
from afterword.text.display import shorten
from afterword.text.sentences import sentences

_EACH_SIDE = 150  # passages
_MOST_ACTIONS = {ActionKind.EDIT: 12, ActionKind.COMMAND: 5}
_MOST_CHECKED = 15  # for a later reversal
_LABELS = 120  # bytes that are enough for a heading, a label and a handle


async def read_on(records: Records, handle: str, budget: int, skip: Set[str]) -> Reply:
    """The refusal is the same whatever its cause, so that it tells nothing of what is out of reach."""
    if (item := passage_of(handle)) is None:
        action = "A handle stands in square brackets at the end of a recalled line, such as p1f3."
        raise UsageError(f"{shorten(handle, 40)!r} is not a handle.", action)
    if not (found := await records.get([item] if item else [])):
        title = f"Nothing can be read at {handle.strip()}: it was forgotten or changed, or is out of reach from here."
        raise NotFoundError(title, "Search again with recall.")
    hit, ids = found[0], await _neighbours(records.db, found[0])
    shown = {record.item: record for record in await records.get(ids)}
    wanted = _by_need(hit, [shown[item] for item in ids if item in shown])
    prompts = [record for record in wanted if record.message_id == hit.exchange and not record.by_assistant][:1]
    for actions in (await shown_actions(records, prompts)).values():
        wanted[3:3] = [
            action_record(prompts[0], kind, texts[::-1], _MOST_ACTIONS[kind]) for kind, texts in actions.items()
        ]
    claims, undone = await claims_behind(records, wanted), await reversals_of(records, wanted[:_MOST_CHECKED])

    packer = Packer(budget, skip)
    longest = packer.room - _LABELS
    for record in wanted:
        earlier = claims.is_earlier(record, sentences(record.text))
        whole = record.as_hit(record.text, earlier=earlier, undone=record.key in undone)
        line = whole.opening(max(1, longest if record is hit else longest // 2))
        # Beyond the exchange no turn is passed over, so that the rest reads in a row.
        if line.key not in skip and not packer.add(line) and record.exchange != hit.exchange:
            break
        if (later := undone.get(record.key)) and later.exchange != hit.exchange:
            packer.add(later.as_hit(later.text))
    return packer.reply()


async def _neighbours(db: Queries, hit: Record) -> list[int]:
    """In the order of their conversation or document."""
    if hit.row["document_id"]:
        ids = await db.column("SELECT id FROM passages WHERE document_id = ? ORDER BY id", (hit.row["document_id"],))
    else:
        ids = await db.column(
            """SELECT s.id FROM messages m CROSS JOIN passages s ON s.message_id = m.id
               WHERE m.conversation_id = ? ORDER BY m.id, s.id""",
            (hit.conversation_id,),
        )
    place = ids.index(hit.item) if hit.item in ids else 0
    return ids[max(0, place - _EACH_SIDE) : place + _EACH_SIDE]


def _by_need(hit: Record, turns: Sequence[Record]) -> list[Record]:
    """The hit, how its exchange began and ended, what the person said next, and then outward."""
    place = next((index for index, turn in enumerate(turns) if turn.item == hit.item), 0)
    before, after = turns[:place][::-1], turns[place + 1 :]
    outward = list(filter(_says_something, in_turn(after, before)))
    own = [turn for turn in turns if turn.exchange == hit.exchange and _says_something(turn)] if hit.exchange else []
    following = [turn for turn in after if turn.exchange != hit.exchange][:1]
    inner = [turn for turn in outward if turn.exchange == hit.exchange]
    others = {turn.item: turn for turn in (*own[:1], *own[-1:], *following, *inner, *outward) if turn.item != hit.item}
    return [hit, *others.values()]


def _says_something(turn: Record) -> bool:
    return not turn.by_assistant or bool(paragraphs(turn.text))
