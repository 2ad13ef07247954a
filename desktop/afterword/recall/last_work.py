"""Where the work stopped in a project's latest conversations, for the briefing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import dropwhile, zip_longest
from typing import NamedTuple

from afterword.domain.messages import ActionKind
from afterword.domain.scope import Project, Reach
from afterword.domain.time import DAY, Moment, day_label, local_day, now
from afterword.privacy.visibility import visibility_for
from afterword.recall.actions import action_record, shown_actions
from afterword.recall.final_state import Passage, Sentence, State, Stretch, announced_step, gives_a_reason, state_of
from afterword.recall.handover import latest_conversations
from afterword.recall.items import passage_items
from afterword.recall.life_facts import life_sentences
from afterword.recall.outcomes import is_commentary
from afterword.recall.records import Records
from afterword.recall.replies import ASSISTANT, Item, in_turn
from afterword.recall.summaries import daily_log
from afterword.store.database import Queries, Row
from afterword.text.display import shorten

_OLDEST = 14 * DAY  # so that the work is still there after a holiday
_SPAN = 2 * DAY  # back from the project's latest turn
_CONVERSATIONS = 3
_EXCHANGES = 6
_LOOKED_AT = 2000  # the project's newest passages
_LOGGED = 40
_LINES_PER_STATE = 3
_PATHS = 6
_LINE_LENGTH = 240
_ASKED_SENTENCES = 3
_MARKER = re.compile(r"^(?:[-*•]|\d+\.) ")
_VISIBILITY_SECONDS = 0.25  # after which the briefing goes without conversations, so that the hook is in time


class Told(StrEnum):
    """What a line is, if it reports no `State`."""

    ASKED = "asked then"
    UNANSWERED = "asked then, no answer"
    LAST_SAID = "last said"
    ABOUT_TO = "was about to"
    REASON = "reason"
    EDITS = "edits"


class WorkLine(NamedTuple):
    item: Item
    kind: State | Told


async def last_work(db: Queries, reach: Reach, project: Project, but_conversation: str) -> list[Item]:
    """As a briefing words them."""
    return [
        item if kind in (Told.REASON, Told.EDITS) else replace(item, speaker=f"{item.speaker} ({kind})")
        for item, kind in await work_lines(db, reach, project, but_conversation, _OLDEST)
    ]


async def work_lines(db: Queries, reach: Reach, project: Project, but_conversation: str, within: int) -> list[WorkLine]:
    """The most wanted line first."""
    if not reach.archive:
        return []
    try:
        await visibility_for(db, reach, seconds=_VISIBILITY_SECONDS)
    except TimeoutError:
        return []
    lately = "s.said_at BETWEEN :since AND :until AND c.external_id != :but"
    latest = await db.all(
        latest_conversations(lately, _LOOKED_AT, _CONVERSATIONS),
        {"project": project.id, "since": now() - within, "until": now() + DAY, "but": but_conversation},
    )
    if not latest:
        return []
    since = latest[0]["said_at"] - _SPAN
    log = await daily_log(db, reach, local_day(since), local_day(now() + DAY), project, most=_LOGGED)
    found: list[WorkLine] = []
    for row in latest:
        if row["said_at"] >= since:
            logged = [line for entry in log if entry.conversation == row["external_id"] for line in entry.lines]
            found += await _lines(db, reach, row, since, logged, "Before that," if found else "Where the work stopped")
    return found


async def _lines(
    db: Queries, reach: Reach, conversation: Row, since: Moment, logged: Sequence[Item], title: str
) -> list[WorkLine]:
    message_ids = await _telling_messages(db, conversation["id"], since)
    read = dict.fromkeys([*message_ids[:1], *message_ids[-2 * _EXCHANGES :]])
    reader = Records(db, reach)
    records = await reader.of_messages(read)
    records.sort(key=lambda record: (message_ids.index(record.message_id or 0), record.item))
    passages = [Passage(r.item, r.text, r.said_at, r.by_assistant, r.message_id) for r in records]
    of_life = await life_sentences(db, conversation["id"])
    stretch = Stretch(passages)
    standing = stretch.standing(lambda one: one.text not in of_life and not _is_commentary(one))
    last_exchange = max((one.exchange for one in stretch.sentences), default=0)
    chosen = list(_chosen(standing, passages[-1], last_exchange)) if passages else []
    chosen = [(one, kind) for one, kind in chosen if one.text not in of_life]
    items = {item.passage_id: item for item in await passage_items(db, [one.passage.id for one, _ in chosen], reach)}
    lines = [
        WorkLine(replace(item, text=_plain(one.text), position=one.position), kind)
        for one, kind in chosen
        if (item := items.get(one.passage.id))
    ]
    # The log adds causes and decisions, also those of earlier exchanges.
    said = {_plain(text) for text in (*of_life, *(one.text for one, _ in chosen))}
    reasons = [
        replace(line, text=_plain(line.text))
        for line in logged
        if line.speaker == ASSISTANT
        and line.message_id in message_ids
        and gives_a_reason(line.text)
        and not state_of(line.text)
    ]
    lines += [WorkLine(line, Told.REASON) for line in reasons if line.text not in said][:_LINES_PER_STATE]
    prompts = [record for record in records if not record.by_assistant]
    edits = await shown_actions(reader, prompts)
    if edited := [prompt for prompt in reversed(prompts) if edits[prompt.item][ActionKind.EDIT]]:
        paths = list(dict.fromkeys(path for prompt in edited for path in edits[prompt.item][ActionKind.EDIT][::-1]))
        record = action_record(edited[0], ActionKind.EDIT, paths, _PATHS)
        lines.insert(_LINES_PER_STATE, WorkLine(record.as_hit(record.text), Told.EDITS))
    heading = f"# {title} on {day_label(conversation['said_at'])} ({conversation['source']})"
    return [WorkLine(replace(item, heading=heading), kind) for item, kind in lines]


def _is_commentary(sentence: Sentence) -> bool:
    """A next step that was only announced is still worth telling, if it has a state."""
    return sentence.passage.by_assistant and not sentence.state and is_commentary(sentence.text)


def _plain(sentence: str) -> str:
    return shorten(_MARKER.sub("", sentence.replace("**", "")).removesuffix(":"), _LINE_LENGTH)


async def _telling_messages(db: Queries, conversation_id: int, since: Moment) -> list[int]:
    """Each prompt, and the closing message of its exchange."""
    rows = await db.all(
        """SELECT id, role = 'user' FROM messages WHERE conversation_id = ? AND said_at >= ?
           AND EXISTS (SELECT 1 FROM passages WHERE message_id = messages.id) ORDER BY said_at, id""",
        (conversation_id, since),
    )
    return [row[0] for row, after in zip_longest(rows, rows[1:]) if row[1] or after is None or after[1]]


def _chosen(standing: Sequence[Sentence], last: Passage, last_exchange: int) -> Iterator[tuple[Sentence, State | Told]]:
    """Of the person's words only the task, and a last request that got no report: the rest was for that moment."""
    tasks = [one for one in standing if not one.passage.by_assistant and one.names_a_task]
    opening = _opening([one for one in tasks if not one.steers])
    yield from ((one, Told.ASKED) for one in opening)
    unanswered = [one for one in tasks if one.passage.message_id == last.message_id and one not in opening]
    yield from ((one, Told.UNANSWERED) for one in unanswered[:1])
    ending = [one for one in standing if one.exchange == last_exchange]
    if last.by_assistant and not any(one.state for one in ending):
        asked = [one for one in ending if one in tasks and not one.steers][:1]
        yield from ((one, Told.ASKED) for one in asked if one not in opening)
    if step := last.by_assistant and announced_step(last.text):
        yield Sentence(last, step, frozenset(), None, position=len(last.text)), Told.ABOUT_TO
    # Each exchange's headline comes before any one's details.
    newest = sorted((one for one in standing if len(one.stems) > 1), key=lambda one: (not one.leads, -one.exchange))
    telling = [one for one in newest if one.state is not State.DONE or (one.tells_what and not one.routine)]
    reports = in_turn(*([one for one in telling if one.state is state][:_LINES_PER_STATE] for state in State))
    closing = [one for one in telling if one.closes and one.passage.message_id == last.message_id]
    if not any(one in reports for one in closing):
        said = [one for one in closing if not one.state and one.tells_what]
        if reports or step:
            said = [one for one in said if one.leads and not _MARKER.match(one.text)]
        # What is left to do tends to stand at the end.
        yield from ((one, Told.LAST_SAID) for one in (*said[:2], *said[2:][-1:]))
    yield from ((one, one.state) for one in reports + [one for one in newest if one.routine] if one.state)


def _opening(tasks: Sequence[Sentence]) -> list[Sentence]:
    """The start of the first request, without a greeting or a heading."""
    prompt = [one for one in tasks if one.passage is tasks[0].passage]
    return list(dropwhile(lambda one: len(one.stems) < 4, prompt))[:_ASKED_SENTENCES] or prompt[:2]
