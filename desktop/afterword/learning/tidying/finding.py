"""Finds the pairs of memories that say the same, that contradict, or that are worth a model's look."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from afterword.domain.memories import Memory
from afterword.domain.review import ChangeKind
from afterword.learning.tidy_changes import Finding
from afterword.learning.tidying.likeness import StatementShape, may_merge
from afterword.text.matching import overlaps
from afterword.text.stems import gist

Pair = tuple[Memory, Memory]  # the newer first

_COMMON = 40  # a word in more memories than this is ignored for pairing


def group_of(memory: Memory) -> tuple[object, ...]:
    """Nothing is compared across scopes or subjects, and an agent's lesson never with the person's words."""
    return memory.scope.kind, memory.scope.project_id, memory.statement.subject, memory.statement.is_lesson


def plain_findings(memories: Sequence[Memory]) -> list[Finding]:
    """Blocking. `memories` are newest first, with the undated ones last."""
    answers: dict[tuple[object, ...], list[tuple[Memory, StatementShape]]] = defaultdict(list)
    for memory in memories:
        shape = StatementShape.of(memory.statement)
        if shape.tokens:
            answers[group_of(memory), shape.question].append((memory, shape))
    found = []
    for (newest, newest_shape), *others in answers.values():
        for memory, shape in others:
            same = shape.tokens == newest_shape.tokens
            if same or _are_opposed(newest_shape, shape):
                found.append(
                    checked(ChangeKind.MERGE if same else ChangeKind.REPLACE, (newest, memory), by_model=False)
                )
    return [finding for finding in found if finding]


def checked(action: ChangeKind, pair: Pair, *, by_model: bool) -> Finding | None:
    """None if the action is unsafe. To replace, both need a date, and the newer must express no doubt."""
    newer, older = pair
    if group_of(newer) != group_of(older):
        return None
    if action is ChangeKind.MERGE:
        allowed = not by_model or may_merge(newer.statement, older.statement)
    else:
        dated = newer.said_at is not None and older.said_at is not None and newer.said_at > older.said_at
        allowed = dated and not StatementShape.of(newer.statement).is_doubtful
    return Finding(action, newer, older) if allowed else None


def near_pairs(memories: Sequence[Memory]) -> Iterator[Pair]:
    """Blocking. For each memory, newest first, the two older ones that share most of its rarer words."""
    stems = [gist(memory.text) for memory in memories]
    holders: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for at, memory in enumerate(memories):
        for stem in stems[at]:
            holders[group_of(memory), stem].append(at)
    for at, memory in enumerate(memories):
        sharing = (holders[group_of(memory), stem] for stem in sorted(stems[at]))
        counts = Counter(other for some in sharing if len(some) <= _COMMON for other in some if other > at)
        for other, _ in counts.most_common(2):
            if overlaps(stems[at], stems[other]):
                yield memory, memories[other]


def independent(findings: Iterable[Finding], retiring: set[str], keeping: set[str]) -> Iterator[Finding]:
    """Those that can be approved in any order, beside proposals that retire and keep these memories."""
    for finding in findings:
        if finding.kept.id not in retiring and finding.retired.id not in retiring and finding.retired.id not in keeping:
            retiring.add(finding.retired.id)
            keeping.add(finding.kept.id)
            yield finding


def _are_opposed(one: StatementShape, other: StatementShape) -> bool:
    """Of two answers to one question. "Not tea but coffee" and "tea but not coffee" are left to a model."""
    denials = one.tokens.count("not") + other.tokens.count("not")
    return denials <= 1 and not (one.denies_in_part or other.denies_in_part)
