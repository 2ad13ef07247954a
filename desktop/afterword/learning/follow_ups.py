"""Finds what follows a life fact up in other words, such as "Hope the treatment went well".

Alone such a sentence is no life fact. So once the person has told one, or has kept words out, all that leans that way
in the rest of the conversation is hidden, unless its form or place shows it to be work. The leaning cannot tell that:
"The child process was killed" has as much as "Good luck with the job hunt". Other conversations cost nothing.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from afterword.memory.encoder import FOLLOWS_LIFE, LIKELY_LIFE, SURELY_LIFE, Encoder
from afterword.privacy.causes import ANSWERED, Cause
from afterword.store.database import EACH, Queries, each
from afterword.text.english import LISTENER, PLEASANTRIES, STOP_WORDS
from afterword.text.sentences import sentences
from afterword.text.stems import gist
from afterword.text.words import words

Said = tuple[int, str]  # a message's id, and a sentence of it
Message = tuple[int, str, int | None]  # its id, its text, and the id of the prompt that it answers

_CODE = re.compile(r"[`/_#|={}<>\[\]]|\w\.\w|[a-z][A-Z]|:$")
_OF_PEOPLE = re.compile(r"(?i)\b(?:hop(?:e|ing)\w*|wish\w*|luck|sorry|glad|given|s?he|her|him|his)\b|\?$")
_PAST = re.compile(r"(?i)\b(?:(?:was|were|had|did)(?:n['’]t)?|\w+[^\We]ed|broke|came|hung|ran)\b")
_OF_THINGS = re.compile(r"(?i)(?:the|it|this|that|these|there|i)\b")


async def follow_ups(db: Queries, encoder: Encoder, jobs: Sequence[int], new_facts: Iterable[Said]) -> list[Said]:
    """`new_facts` were just found in these jobs, and are not yet stored."""
    conversations = each(await db.column(f"SELECT conversation_id FROM jobs WHERE id IN {EACH}", (each(jobs),)))
    known = await db.all(
        f"""SELECT m.id, s.sentence FROM suppressions s CROSS JOIN messages m ON m.id = s.message_id
            WHERE s.cause = '{Cause.LIFE_FACT}' AND m.conversation_id IN {EACH}""",
        (conversations,),
    )
    new = list(new_facts)
    facts = [*map(tuple, known), *new]
    sure = await encoder.leaning_to_life((sentence for _, sentence in facts), SURELY_LIFE)
    starts = await db.all(
        f"""SELECT conversation_id, min(id), max(id IN {EACH}) FROM messages WHERE id IN {EACH} AND role = 'user'
            GROUP BY 1 UNION ALL
            SELECT id, 0, 0 FROM conversations
            WHERE id IN {EACH} AND external_id IN (SELECT said_in FROM suppressions WHERE hashes IS NOT NULL)""",
        (each(at for at, _ in new), each(at for at, sentence in facts if sentence in sure), conversations),
    )
    messages: list[Message] = []
    for conversation_id, first, is_new in starts:
        # Jobs are screened newest first, so what follows a new fact may have been read before it was known.
        rows = await db.all(
            f"""SELECT id, text, {ANSWERED} FROM messages m
                WHERE conversation_id = ? AND id >= ? AND (? OR job_id IN {EACH})""",
            (conversation_id, first, is_new, each(jobs)),
        )
        messages += map(tuple, rows)
    return await following_in(encoder, messages, set(facts))


async def following_in(encoder: Encoder, messages: Sequence[Message], facts: set[Said]) -> list[Said]:
    told = {at for at, _ in facts}  # what the person says beside a life fact is their task
    said = await asyncio.to_thread(_prose_of, [row for row in messages if row[0] not in told or row[2]]) - facts
    leaning = await encoder.leaning_to_life((sentence for _, sentence in said), FOLLOWS_LIFE)
    found = {one for one in said if one[1] in leaning}
    reports, likely_work = await asyncio.to_thread(_work_among, messages, found, facts)
    needed = dict.fromkeys(likely_work, LIKELY_LIFE) | dict.fromkeys(reports, SURELY_LIFE)
    return [one for one in found if leaning[one[1]] >= needed.get(one, FOLLOWS_LIFE)]


def is_report(sentence: str) -> bool:
    """An assistant sees the work happen and not the person's life, so what it tells in the past tense is work."""
    return bool(_PAST.search(sentence)) and not _is_personal(sentence)


def _is_personal(sentence: str) -> bool:
    return bool(LISTENER.search(sentence) or _OF_PEOPLE.search(sentence))


def _work_among(messages: Sequence[Message], found: set[Said], facts: set[Said]) -> tuple[set[Said], set[Said]]:
    """Those that are a report or a task, and those that are likely work by their words or their place."""
    exchanges: dict[int, list[Said]] = defaultdict(list)
    for at, text, prompt in messages if found else ():
        exchanges[prompt or at] += [(at, one) for one in sentences(text)]
    small_talk, reports, likely = gist(" ".join(PLEASANTRIES | STOP_WORDS)), set[Said](), set[Said]()
    served = set[str]()
    for prompt, said in exchanges.items():
        work = {one: gist(one[1]) - small_talk for one in said if one not in found and one not in facts}
        topic = frozenset[str]().union(*work.values())
        served |= topic
        asked, replied = {one for one in said if one[0] == prompt}, {one for one in said if one[0] != prompt}
        reports |= {one for one in replied & found if is_report(one[1])}
        if asked and asked.isdisjoint(found) and asked.isdisjoint(facts):
            impersonal = {one for one in replied & found if not _is_personal(one[1])}
            reports |= {one for one in impersonal if _OF_THINGS.match(one[1])}
            likely |= impersonal
        # A prompt that asks for nothing else, and whose reply opens with the work, is the task.
        opening = next((one for one in said if one in replied), None)
        if opening and (opening in work or opening in reports) and not _is_personal(opening[1]):
            reports |= set() if any(map(work.get, asked)) else asked & found
        likely |= {one for one in found.intersection(said) if not gist(one[1]).isdisjoint(topic)}
    return reports, likely | {one for one in found if _telling_stems(one[1]) <= served}


def _telling_stems(sentence: str) -> frozenset[str]:
    """By words and not by stems, since "hear" is small talk and "hearing" is not."""
    stems = gist(" ".join(set(words(sentence)) - PLEASANTRIES - STOP_WORDS))
    return frozenset(stem for stem in stems if len(stem) > 2 and stem.isalpha())


def _prose_of(messages: Iterable[Message]) -> set[Said]:
    return {(at, sentence) for at, text, _ in messages for sentence in sentences(text) if not _CODE.search(sentence)}
