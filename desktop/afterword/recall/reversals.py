"""Finds the later words that reverted or corrected what a search has found. It errs towards finding none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from afterword.privacy.echoes import cached_gist, distinctive
from afterword.recall.query import quoted
from afterword.recall.records import Record, Records
from afterword.store.database import Queries, Row
from afterword.text.sentences import sentence_spans, sentences
from afterword.text.stems import Stems, gist, stems_of
from afterword.text.words import words

_SOUGHT_WORDS = 40
_MOST_SCANNED = 250  # passages
_MOST_READ = 40
_RARE = 0.01  # of a project's passages, or at most:
_FEW = 6

# For the index, which stems them.
_CUES = """revert OR undo OR undid OR "rolled back" OR "roll back" OR "backed out" OR removed OR dropped OR replaced
           OR "switched from" OR "no longer" OR "was wrong" OR "not the cause" OR "t the cause"
           OR "did not" OR "didn t" """
_HINT = re.compile(r"revert|und[oi]|roll|backed|removed|dropped|replaced|switched|longer|wrong|the cause|did")
_END = r"(?=[,;:(—]|[.!](?:\s|$)| - | (?:with|to|in|from|for|and|because|since|as|so|that|which|but)\b|$)"
_UNDOING = re.compile(
    r"(?:^\W*|\b(?:I|we|please|let['’]s|and|so|ok|okay|then)(?:['’]ve| have)?,? )"
    r"(?:revert(?:ed)?|undo|undid|roll(?:ed)? back|backed out|removed|dropped|replaced|switched from|no longer use"
    rf"|was wrong about) (?P<after>.{{3,80}}?){_END}"
    r"|(?:^|[,:] )(?P<before>[^,:]{3,80}?) (?:(?:was|were|has been|is now) (?:reverted|rolled back|dropped|wrong)"
    r"|(?:was|is)(?: not|n['’]t) the cause|did(?: not|n['’]t) (?:help|work|fix))",
    re.IGNORECASE,
)
_UNSURE = re.compile(r"\?|\b(?:if|unless|whether|would|could|might|when)\b", re.IGNORECASE)
_ASSERTING = re.compile(
    r"\b(?:add(?:ed|ing)|implemented|introduced|created|enabled|switched|moved|raised|increased|lowered|changed|set"
    r"|put|go(?:ing)? with|chose|decided|suggest|recommend|use|uses|using|caused?|because|fix(?:ed)?)\b"
)
_REMOVING = re.compile(r"\b(?:remov|revert|replac|delet|drop|unused|dead|cannot|instead of|no longer|undo|roll)")
_GENERIC = gist("change approach earlier previous last old idea attempt fix thing whole entire function feature layer")


class _Reversal(NamedTuple):
    start: int
    sentence: str
    matter: str  # the words for what it takes back
    stems: Stems


async def reversals_of(records: Records, found: Sequence[Record]) -> dict[tuple[int, int], Record]:
    """For each of these that was taken back in its project, by its key, the sentence that did so."""
    in_work = (one for one in found if one.row["project_id"] and one.message_id and not (one.is_memory or one.action))
    hits = [hit for hit in in_work if _assertions(hit.text)]
    if not hits:
        return {}
    places = " OR ".join({f"project{hit.row['project_id']}" for hit in hits})
    search, since = f"text: ({_CUES}) AND place: ({places})", min(hit.said_at or 0 for hit in hits)
    rows = await _passages_since(records.db, search, since)
    if len(rows) == _MOST_SCANNED:
        sought = dict.fromkeys(word for hit in hits for each in _assertions(hit.text) for word in _telling_words(each))
        narrower = " OR ".join(map(quoted, islice(sought, _SOUGHT_WORDS)))
        rows += await _passages_since(records.db, f"{search} AND text: ({narrower})", since) if sought else []
    if not rows:
        return {}
    stems = [cached_gist(each) for hit in hits for each in _assertions(hit.text)]
    likely = [item for item, text in rows if any(one.stems <= own for one in _reversals(text) for own in stems)]
    reversed_by = {}
    for later in sorted(await records.get(likely[:_MOST_READ]), key=lambda record: record.said_at or 0):
        for one in _reversals(later.text):
            for hit in (hit for hit in hits if _follows(later, hit)):
                is_named = any(one.stems <= cached_gist(each) for each in _assertions(hit.text))
                if is_named and await _is_particular(records.db, one, hit.row["project_id"]):
                    reversed_by[hit.key] = replace(later, text=one.sentence, position=one.start)
    return reversed_by


async def _passages_since(db: Queries, search: str, since: int) -> list[Row]:
    return await db.all(
        f"""SELECT s.id, s.text FROM (
                SELECT rowid AS id FROM assistant_words(:search) UNION ALL SELECT rowid FROM passage_words(:search)
            ) found CROSS JOIN passages s USING (id)
            WHERE s.message_id NOT NULL AND ifnull(s.said_at >= :since, 1) LIMIT {_MOST_SCANNED}""",
        {"search": search, "since": since},
    )


@lru_cache(maxsize=2000)
def _assertions(text: str) -> list[str]:
    """The sentences that bring something in, or name a cause."""
    found = sentences(text) if _ASSERTING.search(text.lower()) else ()
    return [each for each in found if _ASSERTING.search(each.lower()) and not _REMOVING.search(each.lower())]


def _telling_words(sentence: str) -> Iterator[str]:
    return (word for word in words(sentence) if distinctive(stems_of(word)))


@lru_cache(maxsize=2000)
def _reversals(text: str) -> list[_Reversal]:
    found = []
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        match = _HINT.search(sentence.lower()) and _UNDOING.search(sentence.replace("**", ""))
        if match and not _UNSURE.search(sentence):
            matter = match["after"] or match["before"]
            if distinctive(stems := gist(matter) - _GENERIC) and not matter.startswith("from "):
                found.append(_Reversal(start, sentence, matter, stems))
    return found


def _follows(later: Record, hit: Record) -> bool:
    if later.conversation_id == hit.conversation_id:
        return (later.message_id or 0) > (hit.message_id or 0)
    is_later = later.said_at is not None and hit.said_at is not None and later.said_at > hit.said_at
    return is_later and later.row["project_id"] == hit.row["project_id"]


async def _is_particular(db: Queries, reversal: _Reversal, project_id: int) -> bool:
    """Whether few passages have those words together. A project's everyday terms name many different things."""
    shared = [word for word in words(reversal.matter) if stems_of(word) & reversal.stems]
    holders, size = await db.all(
        """SELECT count(*) FROM assistant_words(:search)
           UNION ALL SELECT total(size) FROM index_sizes WHERE shelf = 'assistant' AND place = :place""",
        {
            "search": f"text: ({' AND '.join(map(quoted, shared))}) AND place: project{project_id}",
            "place": f"project{project_id}",
        },
    )
    return bool(holders[0] <= max(_FEW, _RARE * size[0]))
