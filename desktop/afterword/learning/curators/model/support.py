"""Whether words support a statement. It asks no model: it compares words, names, numbers and negations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from afterword.text.english import COMPLAINT, FORMS, NEGATION, NUMBERS, REPROACH
from afterword.text.matching import is_among
from afterword.text.sentences import sentences
from afterword.text.stems import Stems, gist
from afterword.text.words import names, words

_NUMBER_WORDS = {word: str(number) for word, number in NUMBERS.items() if number > 1}  # "one" is often a pronoun


def _stems(text: str) -> Stems:
    """Without numbers, which are compared apart."""
    plain = (FORMS.get(word, (word,))[0] for word in words(text) if not word.isdecimal() and word not in _NUMBER_WORDS)
    return gist(" ".join(plain))


# Words that a statement may bring along, because they frame a fact and are none.
_FRAMING = _stems(
    """user person speaker assistant agent project team codebase repository repo prefer preference like want wish use
    using used uses need must shall decided decision chosen agreed convention rule standard plan intend named
    called own someone thing currently future forward going every each any only instead rather than over default
    who which where while because since when whenever its themselves him herself himself without never avoid
    dislike doesn don isn aren won cannot longer anymore given written done made follow keep get add one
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
_REPLACING = re.compile(r"\breplace (?P<old>.+?) (?:with|by|w/) (?P<new>.+)", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:before|after|when|whenever|while)\b.*", re.IGNORECASE)
_PREFERRED_TO = re.compile(r"(?<=\w) over (?=\D)", re.IGNORECASE)
# Not inside 1,200, 10:30 or a link.
_CLAUSE_END = re.compile(
    r"(?!(?<=\d),\d|:[\d/])[,;:()—–，、；]|\s-\s|\s(?=(?:but|so|because|though|although|since)\s)", re.IGNORECASE
)
_ASKING = re.compile(
    r"\W*(?:(?:and|but|so|or) )?(?:should|shall|would|could|can|is|are|am|do|does|did|will|wh\w+|how)\b",
    re.IGNORECASE,
)
_DEMANDING = re.compile(r"\W*(?:(?:and|but|so|or) )?(?:why|(?:can|could|would|will) (?:we|you))\b", re.IGNORECASE)
_PRESCRIBING = re.compile(
    r"\b(?:use|always|prefer|we|must|should|only|please|forgot|yes|good|fine|right)\b|^keep\b", re.IGNORECASE
)
_UNDOING = re.compile(r"\b(?:remove|delete|rid of)\b", re.IGNORECASE)
_FORBIDDEN_VERB = re.compile(r"(?:^never|\bdo not|\bdon't) (\w+)", re.IGNORECASE)
_SUPPOSING = re.compile(
    r"\W*(?:(?:and|but|so|what) )?(?:if (?:i|we) (?:were|was|had|\w+[^e]ed)|i wish|i wonder)\b", re.I
)
_STANDING = re.compile(r"\b(?:remember|always|never|from now on|going forward|in future|note that|in mind|my)\b", re.I)
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|might|possibly|probably|considering|thinking (?:of|about)|not sure|unsure|may(?= [a-z]))\b",
    re.IGNORECASE,
)
# How a clause holds a claim back from being so now, and the words with which a statement does the same.
_RESERVATIONS = tuple(
    (re.compile(said, re.IGNORECASE | re.VERBOSE), re.compile(kept, re.IGNORECASE | re.VERBOSE))
    for said, kept in (
        (
            r"""^(?!.*\b(?:always|never|from\ now|going\ forward)).*\bi(?:\ am|'m)?\ (?:\w+ly\ )?
            (?:want\ (?:to|an?)|hop(?:e|ing)|plan(?:ning)?\ to|worried|afraid|applied)\b|\bsome\ ?day\b""",
            r"\b(?:want|wish|hop|plan|intend|aim|goal|prefer|like|would|will|should|worr|afraid|fear|appl|some\ ?day)",
        ),
        (
            r"\b(?:i|we)\ (?:was\ an?|lived|worked)\b",
            r"\b(?:was|were|\w+ed|former|previous|past|once)",
        ),
        (
            r"\b(?:i'll|i\ will|let\ me)\b",
            r"^(?!(?:(?:i|the\ assistant)\ )?(?!decided|agreed|planned|offered|need)\w+ed\b)",  # all but "Fixed …"
        ),
        (r"\b(?:should|could)\ (?:now\ )?(?:pass|work|fix)\b", r"\b(?:should|could|must|expect)"),
    )
)
_SOMEONE = r"""(?:sister|brother|mother|father|mom|mum|dad|parent|son|daughter|kid|child|children|wife|husband|partner
    |(?:girl|boy)?friend|grand(?:m|f|p|s|d|ch)\w+|aunt|uncle|cousin|niece|nephew|boss|manager|colleague|co-?worker
    |neighbou?r|roommate|client|dog|cat)s?"""
_NAMES_SOMEONE = re.compile(rf"\b(?:{_SOMEONE}|he|she)\b", re.IGNORECASE | re.VERBOSE)
_ABOUT_SOMEONE = re.compile(
    rf"""\W*(?:(?:and|but|so|because)\ )?(?:he|she|(?:my|our)\ (?:\w+\ )?{_SOMEONE}(?:\ (?-i:[A-Z])\w+)*)\b
    (?!.*\b(?:i|we|me|us)\b)(?P<told>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_LINK = re.compile(r"(?:https?://|www\.)[^\s\"'<>)]*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CODE_NAME = re.compile(r"`[^`]+`|\b\w+(?:_\w+|\.[a-z]\w+)+|\b[a-z]+[A-Z]\w+")
_LESSON_LABEL = re.compile(r"\b(?:Problem|Cause|Fix|Decision|Reason|Dead end|Trap):")
# Of a statement's words, how many may be the model's own.
_NEW_SHARE_OF_A_FACT = 1 / 6
_NEW_SHARE_OF_A_RULE = 0.45
_NEW_SHARE_OF_A_LESSON = 0.4
_EITHER_WAY = ("and", "or", "nor", "is", "are", "with")


@dataclass(frozen=True, slots=True)
class SupportingText:
    """The texts that a statement's words may come from."""

    quote: str
    own_words: str = ""  # all else that the person said, which may tell who "she" is
    assistant: str = ""  # its messages next to the quote, which may tell what a correction is about
    about_work: bool = False  # a rule or a fact of the project, which is often only implied
    suggestion: str = ""  # what the quote says yes to
    done: str = ""  # the assistant's message before the quote


def lack_of_support(statement: str, support: SupportingText) -> str | None:
    """Why the quote, with the suggestion that it accepts, does not show the statement. Safe to log."""
    statement, quote, suggestion = (text.replace("’", "'") for text in (statement, support.quote, support.suggestion))
    evidence = "\n".join([*_asserted(quote, support.about_work), suggestion])
    context = f"{support.own_words}\n{support.assistant}" if support.about_work else support.own_words
    claimed = _stems(_WORKS_AS.sub("", statement)) - _FRAMING
    quoted, said = _among(claimed, evidence), _among(claimed, f"{evidence}\n{context}")
    # A quote such as "dont use -j1" has only a figure to share.
    by_figure = support.about_work and _figures(statement) & _figures(evidence) and _denies(statement) == _denies(quote)
    if not (quoted or by_figure) or (not support.about_work and 2 * len(quoted) < len(claimed)):
        return "its quote does not support it"
    if _invents(statement, f"{evidence}\n{context}") or (
        _figures(statement) - _figures(f"{evidence}\n{context}" if support.about_work else evidence)
    ):
        return "it has a name, a number or a link that was not said"
    if len(claimed - said) > len(claimed) * (_NEW_SHARE_OF_A_RULE if support.about_work else _NEW_SHARE_OF_A_FACT):
        return "it says more than its quote"
    # A question such as "floats for money??" neither affirms nor denies.
    stated = "\n".join([*(sentence for sentence in sentences(quote) if not sentence.endswith("?")), suggestion])
    readings = (stated, _without_objections(stated, statement, support.done)) if support.about_work else (evidence,)
    if all(_contradicts(statement, reading, quoted) for reading in readings):
        return "it says the opposite of its quote"
    if _swaps(statement, evidence):
        return "it has its quote's words in each other's places"
    if not suggestion and _drops_reservation(statement, evidence, quoted):
        return "it is surer than its quote"
    if _takes_from_another(statement, evidence, claimed):
        return "its quote is about someone else"
    return None


def lack_of_support_for_lesson(lesson: str, quote: str, conversation: str) -> str | None:
    """A lesson sums up several turns, so its quote has to bear on it, and the conversation has to hold the rest."""
    lesson = _LESSON_LABEL.sub("", lesson)
    claimed = _stems(lesson) - _FRAMING
    if len(_among(claimed, quote)) < 2:
        return "its quote does not support it"
    if _invents(lesson, conversation) or _figures(lesson) - _figures(conversation):
        return "it has a name, a number or a link that was not said"
    if len(claimed - _among(claimed, conversation)) > len(claimed) * _NEW_SHARE_OF_A_LESSON:
        return "it says more than the conversation"
    return None


def _among(stems: Stems, text: str) -> Stems:
    """Those that the text has, in some form or in a word that means the same."""
    held = _stems(text)
    alike = frozenset[str]().union(*(same for same in _SAME if not same.isdisjoint(held)))
    return frozenset(stem for stem in stems if stem in alike or is_among(stem, held))


def _invents(statement: str, said: str) -> bool:
    """Whether it has a proper name, a file or an identifier that was not said."""
    named = _stems(" ".join(names(statement))) - _FRAMING
    spelled, held = set(words(" ".join(_CODE_NAME.findall(statement)))), set(words(said))
    return bool(named - _among(named, said) or spelled - held)


def _figures(text: str) -> set[str]:
    spelled = (_NUMBER_WORDS[word] for word in words(text) if word in _NUMBER_WORDS)
    return {*spelled, *_NUMBER.findall(_THOUSANDS.sub("", text)), *_LINK.findall(text)}


def _clauses(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        yield from _CLAUSE_END.split(sentence)


def _asserted(quote: str, about_work: bool) -> Iterator[str]:
    """Its clauses, without those that only ask or suppose. At work, "why did you" and "can we" are orders."""
    for sentence in sentences(quote):
        for clause in _CLAUSE_END.split(sentence):
            if _SUPPOSING.match(clause):
                break
            asks = sentence.endswith("?") and _ASKING.match(clause) and not _STANDING.search(clause)
            if not asks or (about_work and _DEMANDING.match(clause)):
                yield clause


def _sides(text: str, shared: Stems) -> tuple[set[str], set[str]]:
    """Which of these stems a text affirms, and which it denies."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    for whole in _clauses(text):
        clause = _REPLACING.sub(r"\g<new> instead of \g<old>", whole)
        # "Check the guide before filing issues" neither affirms nor denies the filing.
        clause = _CONDITION.sub(lambda rest: rest[0] if NEGATION.search(rest[0]) else "", clause)
        negation = NEGATION.search(clause) or ("prefer" in clause.lower() and _PREFERRED_TO.search(clause))
        start, end = negation.span() if negation else (len(clause), len(clause))
        affirmed |= _among(shared, clause[:start])
        denied |= _among(shared, clause[end:])
    return affirmed, denied


def _contradicts(statement: str, evidence: str, shared: Stems) -> bool:
    """Word order moves words across a negation, so one such word alone does not count while both texts deny."""
    (said, unsaid), (shown, denied) = _sides(statement, shared), _sides(evidence, shared)
    turned_on, turned_off = (said & denied) - shown - unsaid, (unsaid & shown) - denied - said
    if turned_on and turned_off:
        return True
    about_it = [clause for clause in _clauses(evidence) if _among(shared, clause)]
    return bool((turned_on and not NEGATION.search(statement)) or (turned_off and not any(map(_denies, about_it))))


def _without_objections(quote: str, statement: str, done: str) -> str:
    """A correction often names the mistake with no "not": "you mocked the database", "lodash is overkill"."""
    forbidden = {verb.lower() for verb in _FORBIDDEN_VERB.findall(statement)}
    kept, reproached = [], False
    for clause in filter(None, map(str.strip, _clauses(quote))):
        said = words(clause)
        # In "you used npm, not pnpm", the second clause tells of the mistake too.
        reproached = bool(REPROACH.match(clause)) or (reproached and said[:1] == ["not"])
        orders = _PRESCRIBING.search(clause) or NEGATION.search(clause) or forbidden.intersection(said[:1])
        complains = COMPLAINT.search(quote if len(said) == 1 else clause) or _UNDOING.search(clause)
        if not reproached and (orders or not (complains or _among(_stems(clause) - _FRAMING, done))):
            kept.append(clause)
    return "\n".join(kept)


def _denies(text: str) -> bool:
    return bool(NEGATION.search(text) or _REPLACING.search(text))


def _swaps(statement: str, evidence: str) -> bool:
    """Such as "Marta manages Marek" for "Marek manages Marta", or "three cats" for "two cats and three dogs"."""
    said, shown = (
        [str(NUMBERS.get(word, word)) for word in words(_THOUSANDS.sub("", text))] for text in (statement, evidence)
    )
    triples = set(zip(shown, shown[1:], shown[2:], strict=False))
    for first, link, last in zip(said, said[1:], said[2:], strict=False):
        if link not in _EITHER_WAY and (last, link, first) in triples and (first, link, last) not in triples:
            return True
    counted = {(number, thing) for number, thing in pairwise(shown) if number.isdecimal() and gist(thing)}
    things = {thing for _, thing in counted}
    return any(
        number.isdecimal() and thing in things and (number, thing) not in counted for number, thing in pairwise(said)
    )


def _drops_reservation(statement: str, evidence: str, shared: Stems) -> bool:
    """Whether it tells as a fact what was only a doubt, a wish, a promise or the past."""
    for said, kept in ((_DOUBT, _DOUBT), *_RESERVATIONS):
        if not kept.search(statement):
            sure = " ".join(clause for clause in _clauses(evidence) if not said.search(clause))
            if 2 * len(_among(shared, sure)) < len(shared):
                return True
    return False


def _takes_from_another(statement: str, evidence: str, claimed: Stems) -> bool:
    """A statement that names nobody is about the person, which "My sister is allergic to nuts" is not."""
    clauses = [(clause, _ABOUT_SOMEONE.match(clause)) for clause in _clauses(evidence)]
    own = " ".join(clause for clause, other in clauses if not other)
    if _NAMES_SOMEONE.search(statement) or _among(claimed, own) == claimed:
        return False
    return any(other and _among(claimed, other["told"]) == claimed for _, other in clauses)
