"""The curator as the worker sees it: messages in, proposals out."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain.memories import Category, EvidenceKind, SubjectKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import Project, ScopeKind
from afterword.learning.curators.builtin import BuiltinCurator
from afterword.learning.curators.builtin.claims import claims_in
from afterword.learning.curators.builtin.features import features_of
from afterword.learning.curators.builtin.judge import judge
from afterword.learning.statements import describe, statements_of
from afterword.system.options import EMBEDDING_MODEL
from tests.bench.curator.train import read_rows
from tests.support.talk import teach, turn

SAID_AT = 1_773_230_400_000  # noon on Wednesday 11 March 2026, UTC
PROJECT = Project(1, "shop", "shop")


class AbsentModel:
    def __init__(self, model_name=EMBEDDING_MODEL.default):
        self.model_name = model_name
        self.asked = []

    async def embed(self, texts):
        self.asked += texts


async def propose(*texts, embedder=None, speaker=""):
    """A text that starts with `A: ` is the assistant's."""
    messages = tuple(
        Message(
            index, Role.ASSISTANT if text.startswith("A: ") else Role.USER, text.removeprefix("A: "), SAID_AT, speaker
        )
        for index, text in enumerate(texts)
    )
    return await BuiltinCurator(embedder or AbsentModel()).propose(Batch(messages, PROJECT))


async def kept(*texts, **options):
    return [proposal.statement.text for proposal in await propose(*texts, **options)]


@pytest.mark.parametrize(
    ("text", "statement", "scope"),
    [
        ("I'm allergic to hazelnuts.", "I'm allergic to hazelnuts", "personal"),
        ("I'm vegetarian, find me a recipe", "I'm vegetarian", "personal"),
        ("im diabetic can you plan my lunches", "Im diabetic", "personal"),
        ("As a vegetarian, what do I cook tonight?", "As a vegetarian", "personal"),
        ("What can I give my uncle Olaf, who lives in Bergen?", "My uncle Olaf, who lives in Bergen", "personal"),
        ("My husband Piet asks if it prints.", "My husband Piet", "personal"),
        ("Turns out I'm not allergic to kiwi.", "I'm not allergic to kiwi", "personal"),
        ("Noor, my wife, is a pharmacist.", "Noor, my wife, is a pharmacist", "personal"),
        (
            "Remember that our docs are at https://example.org/my/docs.",
            "Our docs are at https://example.org/my/docs",
            "project",
        ),
        ("Ich wohne im Schwarzwald.", "Ich wohne im Schwarzwald", "personal"),
        ("In all my projects, always pin versions.", "In all my projects, always pin versions", "personal"),
        ("That's wrong, we deploy to Railway.", "We deploy to Railway", "project"),
        ("Tidy this up, and note that I'm vegetarian.", "I'm vegetarian", "personal"),
        ("We use pnpm, not npm. Redo it.", "We use pnpm, not npm", "project"),
        ("```\nI live in Oslo\n```\nWe deploy to Railway.", "We deploy to Railway", "project"),
    ],
)
async def test_it_finds_the_fact_without_the_request(text, statement, scope):
    (proposal,) = await propose(text)
    assert (proposal.statement.text, proposal.scope) == (statement, scope)
    assert proposal.excerpt.quote in text


@pytest.mark.parametrize(
    "text",
    [
        "Skip the tests this time.",
        "Am I allergic to hazelnuts?",
        "Do we use npm",
        "Maybe we use npm.",
        "If I lived in Oslo I would ski.",
        "I'm thinking of moving to Oslo.",
        "Imagine I live in Oslo. I have two cats.",
        "Pretend you're my doctor. I'm allergic to hazelnuts.",
        "Translate this: I live in Oslo. I have two cats.",
        "I live in Oslo. Translate that into French.",
        "Proofread the following.\n\nI live in Oslo.",
        'She wrote "I live in Oslo. I have two cats."',
        "> I live in Oslo.",
        "The customer's email: I live in Oslo.",
        "Does this sound natural? I live in Oslo.",
        "Reply to this\n\nDear Sam,\nI live in Oslo.",
        "A reader sent this. I live in Oslo.",
        "Here's what Ann wrote. I live in Oslo.",
        "The placeholder text is I live in Oslo and I have two cats.",
        "You're the guard and I'm the spy. I live in Oslo.",
        "Ann: I live in Oslo.\nBo: I live in Bergen.\nAnn: Nice.",
        "ERROR bad row\nWe use npm.\nERROR bad row",
        "Remember that my password is [secret].",
        "Remember that crash from Monday?",
        "Remember to close the file.",
        "A: I live in Oslo.",
        "Forget that I live in Oslo.",
        "I'm particularly interested in vegan snacks.",
        "I had no idea my home town was so old.",
        "I'd probably hate living in Oslo.",
        "Book the early train so I can have dinner with my wife.",
        "I've lived there since 2019.",
        "Yes, always sort them.",
        "https://example.org/we/always/use/pnpm",
        "I always work best when...",
        "KeyError: the home address is not in the table",
        "the exporter crashes when the project has never had a release",
        "can it watch a folder? reliably across mac and windows",
        "i want retries=0",
    ],
)
async def test_it_stays_silent(text):
    assert await kept(text) == []


@pytest.mark.parametrize(
    "texts",
    [
        ["Remember that the blue one is spare."],
        ["Can you remember that the blue one is spare?"],
        ["Remember these:\n- The blue one is spare\nThe red one is next."],
        ["Don't forget: the blue one is spare"],
        ["The blue one is spare. Remember that."],
        ["The blue one is spare, please remember that"],
        ["The blue one is spare.", "A: I see.", "Remember that."],
    ],
)
async def test_remember_that_is_obeyed(texts):
    assert await kept("The blue one is spare.") == []
    assert await kept(*texts) == ["The blue one is spare"]


async def test_remember_that_keeps_all_of_it():
    assert await kept("Remember that the gate sticks, so push hard.") == ["The gate sticks, so push hard"]


async def test_a_role_play_goes_on_until_it_is_ended():
    texts = ["Let's role-play.", "A: Who are you?", "I live in Oslo.", "Out of character now.", "I live in Lisbon."]
    assert await kept(*texts) == ["I live in Lisbon"]


async def test_a_pronoun_stays_with_what_it_refers_to():
    assert await kept("I have a sister. She lives in Bergen.") == ["I have a sister. She lives in Bergen"]
    assert await kept("She lives in Bergen.") == []
    assert await kept("I have two cats. They're called Salt and Pepper.") == [
        "I have two cats. They're called Salt and Pepper"
    ]
    assert await kept("I went to Porto. I've lived there since 2019.") == [
        "I went to Porto. I've lived there since 2019"
    ]


async def test_a_change_of_heart_is_not_cut_off():
    assert await kept("I work at Globex. I hate it.") == ["I work at Globex. I hate it"]


async def test_outside_a_project_only_work_is_taken_for_a_projects():
    async def scopes(text):
        batch = Batch((Message(1, Role.USER, text, SAID_AT),))
        return [proposal.scope for proposal in await BuiltinCurator(AbsentModel()).propose(batch)]

    assert await scopes("Remember that the blue one is spare.") == [ScopeKind.PERSONAL]
    assert await scopes("Remember that we deploy from main.") == [ScopeKind.PROJECT]


async def test_a_yes_accepts_an_offer_to_remember():
    offer = "A: Done. Shall I remember that you prefer short answers?"
    (proposal,) = await propose(offer, "Yes, please.")
    assert proposal.statement.text == "I prefer short answers"
    assert (proposal.kind, proposal.excerpt.quote) == (EvidenceKind.ACCEPTED, "Yes, please.")
    assert proposal.suggestion.quote == "Shall I remember that you prefer short answers?"
    assert await kept(offer, "No.") == await kept("A: Shall I run the tests?", "Yes") == []


async def test_it_names_the_subject_and_a_broad_topic():
    (proposal,) = await propose("My sister Ingrid lives in Tromsø.")
    statement = proposal.statement
    assert (statement.subject, statement.subject_kind, statement.topic) == ("Ingrid", SubjectKind.PERSON, "People")
    (proposal,) = await propose("We decided to use SQLite.")
    assert (proposal.statement.category, proposal.scope) == (Category.DECISION, ScopeKind.PROJECT)


@pytest.mark.parametrize("text", ["My office moved to Graz", "Validation lives in the models"])
def test_a_thing_is_not_taken_for_a_person(text):
    (statement,) = statements_of(text, SAID_AT, about_project=not text.startswith("My"))
    assert (statement.subject, statement.slots) == ("", ())


async def test_a_speakers_facts_are_theirs():
    own, other = await propose("I live in Oslo.", "My sister Ingrid lives in Tromsø.", speaker="Ada")
    assert (own.statement.text, other.statement.text) == (
        "Ada: I live in Oslo",
        "Ada: My sister Ingrid lives in Tromsø",
    )
    assert own.statement.subject == other.statement.subject == "Ada"
    assert set(own.statement.slots).isdisjoint(other.statement.slots)


def test_describe_keeps_the_text():
    statement = describe("i  moved to Porto.", SAID_AT)
    assert statement.text == "i  moved to Porto."
    assert "home" in statement.slots
    assert "home" in describe("Lives in Lisbon", None).slots
    assert describe("Dentist appointment tomorrow", SAID_AT).ends_on.isoformat() == "2026-03-12"


async def test_the_model_is_asked_only_in_doubt_and_only_if_it_is_ours():
    ours, another = AbsentModel(), AbsentModel("intfloat/e5-small-v2")
    await propose("Add a flag.", "Why does it fail?", "Thanks!", embedder=ours)
    assert ours.asked == []
    for embedder in (ours, another):
        await propose("Invoices are numbered by hand.", "I whittle.", "The kiln is electric.", embedder=embedder)
    assert ours.asked
    assert another.asked == []


async def test_the_weights_fit_the_features_of_today():
    """Fails when a rule or word list has changed so much that the classifier must be trained again."""
    rows = list(read_rows())[::8]
    lasts = [any(judge("words").verdict(features_of(c)).lasting > 0 for c in claims_in(text)) for text, _ in rows]
    assert sum(said == (kind != "passing") for said, (_, kind) in zip(lasts, rows, strict=True)) > 0.95 * len(rows)


async def test_batching_changes_nothing():
    texts = [text for text, _ in list(read_rows())[::60]]
    assert await kept(*texts) == [fact for text in texts for fact in await kept(text)]


async def test_the_real_model_finds_what_words_alone_miss(app):
    texts = [text for text, kind in list(read_rows())[::25] if kind != "passing"]
    app.settings.set(EMBEDDING_MODEL, EMBEDDING_MODEL.default)
    if not app.embedder.files():
        pytest.skip("The embedding model has not been downloaded")
    unseen = [
        "I whittle spoons.",
        "I'm a glazier.",
        "I have sciatica.",
        "I'm a luthier.",
        "I have rosacea.",
        "I kayak.",
    ]
    assert len(await kept(*unseen, embedder=app.embedder)) > len(await kept(*unseen))
    assert len(await kept(*texts, embedder=app.embedder)) >= 0.9 * len(texts)


PIECES = [
    *("I ", "we ", "my ", "remember that ", "use ", "allergic to ", "don't ", " and ", " so "),
    *("next Friday", "31 February 2027", "in May", "ſept 3"),
    *",.?\n\"'`(İ我\ue000\ue002",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=14).map("".join),
    st.none() | st.integers(-(2**60), 2**60),
)
def test_no_text_breaks_it(text, said_at):
    assert describe(text, said_at).text == text
    for claim in claims_in(text):
        assert claim.sentence[0] <= claim.start < claim.end <= claim.sentence[1] <= len(text)
        features_of(claim)
        for statement in statements_of(text[claim.start : claim.end], said_at, "Ada", about_project=True):
            assert statement.subject == "Ada"


def test_no_pattern_blows_up_on_long_input():
    """In a process of its own, because a runaway pattern cannot be interrupted."""
    script = """
import json, sys
from afterword.domain.messages import Message, Role
from afterword.learning.statements import describe
from afterword.learning.curators.builtin.claims import claims_in
from afterword.learning.off_record import find_off_record
for piece in json.load(sys.stdin):
    text = piece * (6_000 // len(piece))
    claims_in(text), claims_in(text[:590]), describe(text[:2000], 0), find_off_record([Message(1, Role.USER, text)])
"""
    pieces = [*PIECES, " ", "a", "ok, ", "now ", "<ab>\n", "“", "said ", "don't remember this. ", "a: b\n", "I use x, "]
    subprocess.run([sys.executable, "-c", script], input=json.dumps(pieces), text=True, check=True, timeout=120)


async def test_corrections_replace_and_other_facts_stay(app, tmp_path):
    said = [
        "I live in Lisbon.",
        "We use npm.",
        "I'm allergic to kiwi and eggs.",
        "I moved to Porto.",
        "We switched to pnpm.",
    ]
    await teach(app, *(turn(text, f"2026-03-0{day}T12:00:00Z", cwd=tmp_path) for day, text in enumerate(said, 1)))
    current = await app.database.column("SELECT text FROM memories WHERE replaced_by IS NULL")
    assert sorted(current) == [
        "I moved to Porto",
        "I'm allergic to eggs",
        "I'm allergic to kiwi",
        "We switched to pnpm",
    ]


async def test_an_accepted_offer_passes_the_checks(app):
    await teach(app, turn("Shall I remember that you prefer short answers?", role="assistant"), turn("Yes"))
    assert await app.database.column("SELECT text FROM memories") == ["I prefer short answers"]
