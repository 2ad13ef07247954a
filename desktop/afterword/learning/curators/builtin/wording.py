"""Turns "I don't eat pork" into "Doesn't eat pork". Only English is reworded; other text stays as it was said."""

import re

from afterword.domain.text import one_line
from afterword.learning.curators.builtin.lexicon import classes_in, grammar, is_english, with_apostrophes
from afterword.learning.curators.prose import CODE, QUOTED, covered

_COVERED = re.compile(rf"[{CODE}{QUOTED}]+(?:\.(?<={QUOTED}\.))?")
_HELD = "\ue002"
_THIRD_PERSON = {
    "am": "is",
    "are": "is",
    "aren't": "isn't",
    "were": "was",
    "weren't": "wasn't",
    "have": "has",
    "haven't": "hasn't",
    "don't": "doesn't",
    "wanna": "wants to",
}
_CONTRACTED = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_SPEAKER = re.compile(r"(?:i|we)(?:'(m|re|ve|ll|d))? ", re.IGNORECASE)
_INNER_WE = re.compile(r"(?<= )we(?:'(re|ve|ll|d))? ((?:(?:always|never|only|also|just|all) )?[\w']+)", re.IGNORECASE)
_SCENE = re.compile(
    r"((?:in|on|at|for|since|last|next|this|these|every|back|nowadays|now|recently|yesterday|tomorrow|personally"
    r")\b[^,]{0,40}?),? (?=(?:i|we)[ '])",
    re.I,
)
_NEXT_SENTENCE = re.compile(r"[.!] (?=(?:I|We)[ '])")
_ONE_NOT_ANOTHER = re.compile(r"it(?:'?s| is) ([\w.]{1,20})(?: here| now)?, not \w", re.IGNORECASE)
_WHEREABOUTS = re.compile(
    r"i(?:['’]?m| am) in (?P<place>(?-i:[A-ZÀ-Þ]\w{1,20}(?: [A-ZÀ-Þ]\w{1,20})?))"
    r" (?P<when>now|these days|nowadays|(?:now )?for good)\W{0,3}",
    re.IGNORECASE,
)
_A_MOVE = re.compile(
    r"\b(?:i|we)(?:['’]ve| have)?(?: just)? (?:moved(?: house)?(?=[,.!]| last | recently| and | so )|relocated"
    r"|used to live|no longer live|don['’]?t live)",
    re.IGNORECASE,
)
_AS_IS = re.compile(
    r"(?:an?|the|not|no|in|on|at|from|off|into|\w{2,20}ing|\d\w{0,9}|(?-i:[A-Z])\w{0,30})\b", re.IGNORECASE
)
_LIST = re.compile(
    r"(.{0,60}\b(?:allergic to|[Uu]ses)) ([\w.+-]{1,30}(?:(?:, |, and | and )[\w.+-]{1,30}){1,8})", re.IGNORECASE
)


def _rules(*pairs: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern, re.IGNORECASE), replacement) for pattern, replacement in pairs]


# Different ways to say one thing become one way, so that equal facts merge.
_PLAINER = _rules(
    (
        r",? \b(?:by the way|btw|fyi|please|pls|lol|haha|thanks|though|as you know|just so you know"
        r"|for the record)\W{0,3}$",
        "",
    ),
    (r",? (?:by the way|btw|please)(?:,|(?= ))", ""),
    (r"^(?:from now on|going forward|in (?:the )?future|from here on(?: out)?)[,:]? ", ""),
    (r"^(?:in|for) all (?:of )?our (?:chats|conversations),? ", ""),
    (r",? (?:from now on|going forward)$", ""),
    (r"^(i(?:'m| am) \d\d)$", r"\1 years old"),
    (r"^(i|we)('m| am|'re| are|'ve| have)? also (?=allergic|ha(?:ve|d) |got )", r"\1\2 "),
    (r"^(?:in|for) this (?:repo|repository|project|codebase),? (?=we )", ""),
    (r"^(we .{1,80}?) (?:in this (?:repo|repository|project|codebase)|here)(?=,|$)", r"\1"),
    (r"^(i|we)(?:'ve| have) got\b", r"\1 have"),
    (r"^(i|we)('m| am|'re| are)? actually ", r"\1\2 "),
    (r"^(i|we)(?:'m| am|'re| are) (?:currently |now )?(?:living|based|located) in\b", r"\1 live in"),
    (r"^(i|we)(?:'m| am|'re| are) (?:currently |now )?using\b", r"\1 use"),
    (r"^(i|we) (?:currently|now|still) (live|work|use)\b", r"\1 \2"),
    (r"^(i|we)(?:'ve| have)? (?:just |now )?(moved|switched|migrated|decided|joined)\b", r"\1 \2"),
    (r"^((?:i|we) (?:live in|work at|work for|use) \S{1,30}) (?:now|these days)$", r"\1"),
    (r"^i have an allergy to\b", "I'm allergic to"),
    (r"^(?:speaking )?(?:as|being) (an? |someone )", r"I'm \1"),
    (r"^i(?:'m| am) a (vegetarian|vegan|pescatarian)$", r"I'm \1"),
    (
        r"^(?:(?:final |team )?decision(?: made)?|final call|it's (?:final|decided)|(?:house |new |team )?rule"
        r"|convention)[:,] ",
        "",
    ),
    (r"^(?:note that|(?:keep|bear) in mind(?: that|,)?|(?:and )?remember,?) (?!to )", ""),
    (r"^(?:let's|we(?:'re| are) going to|we(?:'ll| will)) (?=use |always |never )", "we "),
    (r"^now (?=(?:i|we)[ '])", ""),
    (
        r"^my (wife|husband|partner|girlfriend|boyfriend|mother|father|mum|mom|dad|manager"
        r"|boss),? ((?-i:[A-ZÀ-Þ])\w+)$",
        r"my \1 is \2",
    ),
    (r"^my ([\w-]+),? ((?-i:[A-ZÀ-Þ])\w+)$", r"\2 is my \1"),
    (r"^(?:i've |i have )?got (?=an? \w+ allergy)", "I have "),
    (r"^been ", "I've been "),
    (r"^(?:you can |just )?call me\b", "I want to be called"),
    (r"^(always |never )?(?:give|show|send) me\b", r"I \1want"),
    (r"^((?:my|our) [^,]{1,50}?),? who(?='s| )", r"\1"),
)
_PRONOUNS = _rules(
    (r"\bi(?: am|'m)\b", "they're"),
    (r"\bi was(n't)?\b", r"they were\1"),
    (r"(?<!type )(?<![\w/.-])(?:i|we)(?=[ '])", "they"),
    (r"(?<![\w/.-])(?:me|(?-i:us))(?![\w/-])", "them"),
    (r"\b(?:myself|ourselves)\b", "themselves"),
    (r"(?:(?<=of )|(?<=is )|(?<=are ))(?:mine|ours)\b", "theirs"),
    (r"(?<![\w/.-])(?:my|our)(?= )", "their"),
)


def reworded(text: str, speaker: str = "", *, about_project: bool = False) -> list[str]:
    """One statement for each fact in a claim."""
    plain, held = _holding_quotations(one_line(text.replace(_HELD, "")))
    plain = plain.strip(" .!?,;:。！…")
    if plain.count(")") > plain.count("("):
        plain = plain.removesuffix(")")
    if not is_english(plain):
        facts = [f"{speaker}: {plain}" if speaker else plain]
    else:
        first, *later = map(_plainer, _NEXT_SENTENCE.split(with_apostrophes(plain)))
        if held or later:
            facts = [". ".join(_capitalised(_neutral(part, speaker, about_project)) for part in (first, *later))]
        else:
            facts = [
                each for part in _predicates(first) for each in _each_listed(_neutral(part, speaker, about_project))
            ]
    pieces = iter(held)
    return [re.sub(_HELD, lambda _: next(pieces, ""), _capitalised(fact)) for fact in facts if fact]


def as_choice_of_tool(text: str) -> str:
    """ "It's yarn, not npm" points at nothing: it says what is used."""
    choice = _ONE_NOT_ANOTHER.match(text)
    return f"we use {text[choice.start(1) :]}" if choice and "tool" in classes_in(choice[1]) else text


def as_home(text: str, around: str) -> str:
    """ "I'm in Bristol now" may be said on a day trip. It names a home only beside a sign of a move."""
    where = _WHEREABOUTS.fullmatch(text)
    if where and (where["when"].lower() != "now" or _A_MOVE.search(around)):
        return f"I live in {where['place']}"
    return text


def _plainer(text: str) -> str:
    text = as_choice_of_tool(text)
    for pattern, replacement in _PLAINER:
        text = pattern.sub(replacement, text)
    return text


def _holding_quotations(text: str) -> tuple[str, list[str]]:
    """Quoted words are not ours to change, so they sit out the rewording."""
    cover = covered(text)
    return _COVERED.sub(_HELD, cover), [text[slice(*found.span())] for found in _COVERED.finditer(cover)]


def _predicates(text: str) -> list[str]:
    if not _SPEAKER.match(text) or re.search(
        r"\b(?:to|that|who|when|if|think|not|never|maybe)\b|n't", text.split(" and ")[0].replace("allergic to", "")
    ):
        return [text]
    first, *rest = re.split(r",? and (?=\S+ )", text)
    parts, subject = [first], "We" if text[0] in "wW" else "I"
    for part in rest:
        if (
            part.removeprefix("now ").partition(" ")[0] in grammar("predicates")
            and not re.search(r"\b(?:it|them|there|one)\b", part)
            and len(parts[-1].split()) > 2
        ):
            parts.append(f"{subject} {part.removeprefix('now ')}")
        else:
            parts[-1] += f" and {part}"
    return parts


def _each_listed(statement: str) -> list[str]:
    """Each allergy and each tool stands alone, so that correcting one leaves the others."""
    if (listed := _LIST.fullmatch(statement)) and " and " in listed[2]:
        return [f"{listed[1]} {item}" for item in re.split(", and |, | and ", listed[2])]
    return [statement]


def _neutral(text: str, speaker: str, about_project: bool) -> str:
    if (scene := _SCENE.match(text)) and not re.search(r"\b(?:is|are|was|i|we)\b", scene[1], re.IGNORECASE):
        text = f"{text[scene.end() :]} {scene[1][0].lower()}{scene[1][1:]}"
    if about_project:
        text = re.sub(r"(?<![\w/.-])our(?= )", "the", text, flags=re.IGNORECASE)
        text = re.sub(r"(?<= )us(?![\w/-])", "the team", text)
        text = _INNER_WE.sub(_the_team, text)
    if opening := _SPEAKER.match(text):
        verb = _CONTRACTED.get((opening[1] or "").lower(), "")
        return _about_speaker(_without_pronouns(_conjugated(f"{verb} {text[opening.end() :]}")), speaker)
    if couple := re.match(r"(my [\w -]{1,30}?) and i ", text, re.IGNORECASE):
        return _without_pronouns(
            f"{speaker or 'They'} and {couple[1].lower()[:3]}{couple[1][3:]} {text[couple.end() :]}"
        )
    if owned := re.match(r"(?:my|our) ", text, re.IGNORECASE):
        return (f"{speaker}'s " if speaker else "") + _without_pronouns(text[owned.end() :])
    text = _without_pronouns(text)
    return f"{speaker}: {_capitalised(text)}" if speaker else text


def _the_team(we: re.Match[str]) -> str:
    return "the team " + _conjugated(f"{_CONTRACTED.get((we[1] or '').lower(), '')} {we[2]}")


def _about_speaker(predicate: str, speaker: str) -> str:
    if speaker:
        return f"{speaker} {predicate}"
    if (
        predicate.startswith("is ")
        and " and " not in predicate.partition("allergic to")[0]
        and not _AS_IS.match(predicate, 3)
        and not re.match(r"is \w{1,20} (?:an?|\w{2,20}ing) ", predicate)
    ):
        return predicate[3:]
    return predicate


def _conjugated(predicate: str) -> str:
    words = predicate.split()
    verbs = [0] + [
        i + 1 for i, word in enumerate(words[:-1]) if word in ("and", "but") and words[i + 1] in grammar("predicates")
    ]
    for index in verbs[: 1 if {"to", "can", "will", "don't", "can't"} & set(words) else None]:
        while index + 1 < len(words) and _is_adverb(words[index], words[index + 1]):
            index += 1
        if index < len(words):
            words[index] = _third_person(words[index])
    return " ".join(words)


def _is_adverb(word: str, following: str) -> bool:
    if word == "do":
        return following in grammar("predicates") and following != "work"
    return word in grammar("adverbs") or (
        word.endswith("ly") and word not in ("fly", "rely", "apply", "reply", "supply")
    )


def _third_person(word: str) -> str:
    verb = word.rstrip(",;:")
    lower, tail = verb.lower(), word[len(verb) :]
    if lower in _THIRD_PERSON:
        return _THIRD_PERSON[lower] + tail
    if lower in grammar("unchanging") or re.search(r"(?:[^e]ed|agreed|[^a-z]|[^su]s)$", lower):
        return word
    if re.search(r"[^aeiou]y$", lower):
        return f"{lower[:-1]}ies{tail}"
    return lower + ("es" if re.search(r"(?:s|sh|ch|x|z|[^o]o)$", lower) else "s") + tail


def _without_pronouns(text: str) -> str:
    for pattern, replacement in _PRONOUNS:
        text = pattern.sub(replacement, text)
    return text


def _capitalised(text: str) -> str:
    """Names such as `pnpm`, `iOS` and `src/` keep their case."""
    first = text.split(" ", 1)[0]
    is_word = re.sub("['’,:-]", "", first).isalpha() and first.islower() and "tool" not in classes_in(first)
    return text[0].upper() + text[1:] if is_word else text
