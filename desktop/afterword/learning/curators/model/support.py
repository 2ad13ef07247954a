"""Whether words support a statement. It asks no model: it compares words, names, numbers and negations."""

import re
from collections.abc import Iterator

from afterword.domain.echo import gist
from afterword.domain.text import sentences, words
from afterword.memory.search.english import FORMS

Stems = frozenset[str]

_NUMBER_WORDS = dict(
    zip("two three four five six seven eight nine ten eleven twelve".split(), map(str, range(2, 13)), strict=True)  # noqa: SIM905
)


def _stems(text: str) -> Stems:
    """Without numbers, which are compared apart."""
    plain = (FORMS.get(word, (word,))[0] for word in words(text) if not word.isdecimal() and word not in _NUMBER_WORDS)
    return frozenset(re.sub(r"(?<=\w\w)y$", "i", stem) for stem in gist(" ".join(plain)))


# Words that a statement may bring along, because they frame a fact and are none.
_FRAMING = _stems(
    """user person speaker assistant agent project team codebase repository repo prefer preference like want wish use
    using used uses need must shall decided decision chosen agreed convention rule standard plan intend named
    called own someone thing currently future forward going every each any only instead rather than over default
    who which where while because since when whenever its themselves him herself himself without never avoid
    dislike doesn don isn aren won cannot longer anymore given written done made follow keep get one
    der die das ein eine ist hat sind nutzer el la los las un una es tiene usuario le les est une utilisateur"""
)
_SAME = tuple(
    map(
        _stems,
        (
            "live living moved relocated reside based located",
            "work job employed joined",
            "love enjoy like favourite favorite fan",
            "child kids",
            "answer response reply respond",
            "short brief concise terse",
        ),
    )
)
_WORKS_AS = re.compile(r"\bworks as\b", re.IGNORECASE)  # "I am a nurse"
_NEGATION = re.compile(
    r"""\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot|dont|avoid\w*|dislikes?|hates?|quit
    |stop(?:s|ped)?|gave\ up|instead\ of|rather\ than|ban(?:s|ned)?|forbid\w*|skips?|drop(?:s|ped)?|used\ to
    |nicht|kein\w*|nie|niemals|ohne|nunca|sin|pas|jamais|sans|não|sem|non|mai|niet|geen
    |не|нет|никогда)\b|n't\b|[不没别]|ない|ません|않""",
    re.IGNORECASE | re.VERBOSE,
)
_PREFERRED_TO = re.compile(r"(?<=\w) over (?=\D)", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:()—–，、；]|\s-\s|\s(?=(?:but|so|because|though|although|since)\s)", re.IGNORECASE)
_ASKING = re.compile(
    r"\W*(?:(?:and|but|so|or) )?(?:should|shall|would|could|can|is|are|am|do|does|did|will|wh\w+|how)\b",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(
    r"\W*(?:(?:and|but|so|what) )?(?:if (?:i|we) (?:were|was|had|\w+[^e]ed)|i wish|i wonder)\b", re.I
)
_STANDING = re.compile(r"\b(?:remember|always|never|from now on|going forward|in future|note that|in mind|my)\b", re.I)
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|might|possibly|probably|considering|thinking (?:of|about)|not sure|unsure|may(?= [a-z]))\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-ÞА-Я][^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_LINK = re.compile(r"(?:https?://|www\.)[^\s\"'<>)]*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_WORDS_PER_NEW_ONE = 6


def lack_of_support(statement: str, quote: str, suggestion: str = "", context: str = "") -> str | None:
    """Why the quote, with the suggestion that it accepts, does not show the statement. Safe to log.

    `context` is what else the person said. It may tell who "she" is, but the quote must carry most of the claim.
    """
    statement, quote, suggestion = (text.replace("’", "'") for text in (statement, quote, suggestion))
    evidence = "\n".join([*_asserted(quote), suggestion])
    claimed, shown, around = _stems(_WORKS_AS.sub("", statement)) - _FRAMING, _stems(evidence), _stems(context)
    quoted = {stem for stem in claimed if _is_among(stem, shown)}
    new = {stem for stem in claimed - quoted if not _is_among(stem, around)}
    if not quoted or 2 * len(quoted) < len(claimed):
        return "its quote does not support it"
    names = _stems(" ".join(_NAME.findall(statement)))
    if new & names or _figures(statement) - _figures(evidence):
        return "it has a name, a number or a link that was not said"
    if _WORDS_PER_NEW_ONE * len(new) > len(claimed):
        return "it says more than its quote"
    if _contradicts(statement, evidence, frozenset(quoted)):
        return "it says the opposite of its quote"
    if not suggestion and _drops_doubt(statement, evidence, frozenset(quoted)):
        return "it is surer than its quote"
    return None


def _figures(text: str) -> set[str]:
    spelled = (_NUMBER_WORDS[word] for word in words(text) if word in _NUMBER_WORDS)
    return {*spelled, *_NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text)), *_LINK.findall(text)}


def _is_among(stem: str, stems: Stems) -> bool:
    """Another ending is the same word, in any language that has endings."""
    if stem in stems or any(stem in same and not same.isdisjoint(stems) for same in _SAME):
        return True
    for other in stems:
        if other[0] == stem[0]:
            shorter = min(len(stem), len(other))
            shared = next((index for index in range(shorter) if stem[index] != other[index]), shorter)
            doubled = shared == shorter >= 3 and max(stem, other, key=len)[shared:] == stem[shared - 1]
            if doubled or shared >= max(4, shorter - 1, max(len(stem), len(other)) - 4):
                return True
    return False


def _clauses(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        yield from _CLAUSE_END.split(sentence)


def _asserted(quote: str) -> Iterator[str]:
    """Its clauses, without those that only ask or suppose."""
    for sentence in sentences(quote):
        for clause in _CLAUSE_END.split(sentence):
            if _SUPPOSING.match(clause):
                break
            if not (sentence.endswith("?") and _ASKING.match(clause) and not _STANDING.search(clause)):
                yield clause


def _sides(text: str, shared: Stems) -> tuple[set[str], set[str]]:
    """Which of these stems a text affirms, and which it denies."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in _clauses(text):
        negation = _NEGATION.search(clause) or ("prefer" in clause.lower() and _PREFERRED_TO.search(clause))
        start, end = negation.span() if negation else (len(clause), len(clause))
        for side, part in ((affirmed, clause[:start]), (denied, clause[end:])):
            stems = _stems(part)
            side.update(stem for stem in shared if _is_among(stem, stems))
    return affirmed, denied


def _contradicts(statement: str, evidence: str, shared: Stems) -> bool:
    """Word order moves words across a negation, so one such word alone does not count while both texts deny."""
    (said, unsaid), (shown, denied) = _sides(statement, shared), _sides(evidence, shared)
    turned_on, turned_off = (said & denied) - shown - unsaid, (unsaid & shown) - denied - said
    if turned_on and turned_off:
        return True
    about_it = [clause for clause in _clauses(evidence) if any(_is_among(stem, _stems(clause)) for stem in shared)]
    return bool(
        (turned_on and not _NEGATION.search(statement)) or (turned_off and not any(map(_NEGATION.search, about_it)))
    )


def _drops_doubt(statement: str, evidence: str, shared: Stems) -> bool:
    sure = _stems(" ".join(clause for clause in _clauses(evidence) if not _DOUBT.search(clause)))
    return not _DOUBT.search(statement) and 2 * sum(_is_among(stem, sure) for stem in shared) < len(shared)
