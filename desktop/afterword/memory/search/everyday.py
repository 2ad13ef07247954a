"""Words that turn up in any prompt, in English or in programming. One of them alone says little about a memory."""

import functools

from afterword.memory.search.query import stem
from afterword.text.everyday import EVERYDAY_WORDS

# The commonest small words of German, Dutch, Spanish, Portuguese, French, Italian, Polish, Russian and Arabic,
# as queries spell them. Those that mean something else in English are left out.
_SMALL_WORDS = """
aber auch auf aus bei bin bitte das dass dem der des diese ein eine einem einen einer für habe ich im ist kann mein
meine mich mir nach nicht noch oder sich sie sind um und vom von wenn wie wir zu zum zur
aan dat een heb het ik met mijn naar niet ook voor wij zijn
al como cuando de del el en es esta este esto está la las le lo los mi mis muy para pero por porque que qué se soy su
tengo un una uno yo ao com da dos ela ele em eu isso mais mas meu minha na nas nos não os ou se sou tenho um uma
au aux avec ce cette dans du elle est et il je les ma mes mon ne nous pas qui suis sur tu une vous
che della di gli ho io mia mio nel non per questo sono
ale czy dla jak jest jestem mam nie się ze że
без бы был была было вот все вы да для до его если есть еще же за из или как когда меня мне мои мой моя мы на нас не нет
но он она они от по при так там то только тут ты уже что чтобы это этот
انا ان الي التي الذي او علي عن عندي في كان لا لدي ما مع من هذا هذه هل هو هي
"""
SMALL_WORDS = frozenset(_SMALL_WORDS.split())


def is_everyday(term: str) -> bool:
    """So is a pair of letters from a script without spaces, unless both are ideographs: most are grammar."""
    return stem(term) in _stems() or (not term.isascii() and len(term) == 3 and term[1] == " " and not _is_han(term))


def _is_han(term: str) -> bool:
    return all("\u3400" <= letter <= "\u9fff" for letter in term.split())


@functools.cache
def _stems() -> frozenset[str]:
    return frozenset(map(stem, EVERYDAY_WORDS.split()))
