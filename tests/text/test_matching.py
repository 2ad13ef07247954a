import pytest

from afterword.text.matching import is_among, plain_words, repeats, retells
from afterword.text.stems import gist, prefix, root, stem
from afterword.text.words import words

# Tombstones hold hashes of these. If a new Snowball changes one, what was forgotten can come back.
FORMS = {
    "swim": "swim swims swimming",
    "live": "live lives lived living",
    "use": "use uses used using",
    "tri": "try tries tried trying",
    "die": "die dies died dying",
    "sky": "sky skies",
    "play": "play plays played playing",
    "agre": "agree agrees agreed agreeing",
    "prefer": "prefer prefers preferred",
    "allerg": "allergy allergies allergic",
    "diabet": "diabetes diabetic",
    "movi": "movie movies",
    "class": "class classes",
    "status": "status statuses",
    "accountant": "accountant accountants",
    "engineer": "engineer engineers engineering",
    "possibilit": "possibility possibilities",
    "business": "business businesses",
    "instal": "install installs installed",
    "gpu": "gpu gpus",
    "c++": "c++",
}


@pytest.mark.parametrize(("expected", "forms"), FORMS.items())
def test_the_forms_of_a_word_share_a_stem_and_begin_with_its_prefix(expected, forms):
    for word in forms.split():
        assert stem(word) == expected
        assert word.startswith(prefix(expected))
        assert word.startswith(prefix(root(word)))


@pytest.mark.parametrize(
    ("sentence", "claim", "hidden", "erased"),
    [
        ("Noted: you have a hazelnut allergy.", "Allergic to hazelnuts", True, True),
        ("You are swimming daily, so rest.", "Swims daily", True, True),
        ("So you live in Tromso?", "Lives in Tromsó", True, True),
        ("好的，你对花生过敏。", "对花生过敏", True, True),
        ("You're an accountant.", "Is an accountant", True, True),
        ("Her sister swims daily.", "Swims daily", True, False),
        ("Try the vegan place.", "Is vegan", True, False),
        ("Hazelnuts grow on shrubs.", "Allergic to hazelnuts", False, False),
        ("Log in to your account.", "Is an accountant", False, False),
        ("The engine works.", "Works as an engineer", False, False),
        ("I care about old maps.", "Has an old car", False, False),
        ("It is what it is.", "It is", False, False),
    ],
)
def test_what_is_enough_to_hide_and_what_to_erase(sentence, claim, hidden, erased):
    assert repeats(gist(sentence), gist(claim)) is hidden
    assert retells(words(sentence), gist(claim)) is erased


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        ("I don't drink the coffee any more.", "Does not drink coffee", True),
        ("im vegan and dont eat honey", "Is vegan and does not eat honey", True),
        ("I study law", "Studies law", True),
        ("Lived in Oslo", "Lives in Oslo", False),
        ("Andreas likes tea", "Andrea likes tea", False),
        ("Copy with -r", "Copy with -R", False),
    ],
)
def test_equal_texts(one, other, equal):
    assert (plain_words(one) == plain_words(other)) is equal


@pytest.mark.parametrize(
    ("word", "text", "held"),
    [
        ("deployment", "we deploy", True),
        ("wohnt", "ich wohne", True),
        ("cart", "a car", False),
        ("constant", "a console", False),
    ],
)
def test_a_word_is_found_with_another_ending(word, text, held):
    assert is_among(stem(word), gist(text)) is held
