"""The curator as the worker sees it: messages in, proposals out."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain.memories import Category, EvidenceKind, SubjectKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import Project, ScopeKind
from afterword.learning.curators.builtin.curator import BuiltinCurator
from afterword.learning.statements import describe, statements_of
from afterword.memory.encoder import FOLDER, Encoder
from tests.support.encoder import SameProcess
from tests.support.talk import learn, teach, turn

SAID_AT = 1_773_230_400_000  # noon on Wednesday 11 March 2026, UTC
PROJECT = Project(1, "shop", "shop")


class NoEarlierMessages:
    async def all(self, sql, values):
        return []


def curator(folder=FOLDER):
    return BuiltinCurator(Encoder(SameProcess(), folder), NoEarlierMessages())


async def propose(*texts, folder=FOLDER, speaker="", project=PROJECT):
    """A text that starts with `A: ` is the assistant's."""
    messages = tuple(
        Message(
            index, Role.ASSISTANT if text.startswith("A: ") else Role.USER, text.removeprefix("A: "), SAID_AT, speaker
        )
        for index, text in enumerate(texts)
    )
    return await curator(folder).propose(Batch(messages, project))


async def kept(*texts, **options):
    return [proposal.statement.text for proposal in await propose(*texts, **options)]


@pytest.mark.parametrize(
    ("text", "statement", "scope"),
    [
        ("I'm allergic to hazelnuts.", "I'm allergic to hazelnuts", "personal"),
        ("I'm a translator now", "I'm a translator now", "personal"),
        ("I live in Nice.", "I live in Nice", "personal"),
        ("I'm vegetarian, find me a recipe", "I'm vegetarian", "personal"),
        ("im diabetic can you plan my lunches", "Im diabetic", "personal"),
        ("What should I cook, I'm vegetarian?", "I'm vegetarian", "personal"),
        ("Turns out I'm not allergic to kiwi.", "I'm not allergic to kiwi", "personal"),
        ("Noor, my wife, is a pharmacist.", "Noor, my wife, is a pharmacist", "personal"),
        ("I fly the day after tomorrow", "I fly on 13 March 2026", "personal"),
        ("From now on, reply in Spanish.", "From now on, reply in Spanish", "personal"),
        ("Ich wohne im Schwarzwald.", "Ich wohne im Schwarzwald", "personal"),
        ("In all my projects, always pin versions.", "In all my projects, always pin versions", "personal"),
        ("Tidy this up, and note that I'm vegetarian.", "I'm vegetarian", "personal"),
        ("That's wrong, we deploy to Railway.", "We deploy to Railway", "project"),
        ("We use pnpm, not npm. Redo it.", "We use pnpm, not npm", "project"),
        ("btw never push directly to main", "Never push directly to main", "project"),
        ("When a route changes, update the spec, always.", "When a route changes, update the spec, always", "project"),
        ("```\nI live in Oslo\n```\nWe deploy to Railway.", "We deploy to Railway", "project"),
    ],
)
async def test_it_keeps_the_persons_sentence_without_the_task(text, statement, scope):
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
        "remember the bug we had is back",
        "remember the docker build step",
        "remember what the error is about",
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
        "launch a draft PR",
        "ok, you can commit with --no-verify",
        "origin/main",
        "The staging db pw is\nZk8Qw3vB7nXp2LmS",
        "Our staging db pw is:\n\nZk8Qw3vB7nXp2LmS",
        "@test-driven-bugfix.mdc",
        "/github-pr-review",
        "/usr/local/bin:/usr/bin:/opt/tools/bin",
        "2026-03-01 12:00:01 WARN always retrying, we use the fallback",
        "we do have conflicts with main",
        "Proofread my sister's bio. I am a dentist.",
        "I am allergic to peanuts.\n\n^ that is from a customer",
        "Fix the grammar in my friend's profile. I live in Denver.",
        "I'm vegan.\n\n(the above is from a review, not me)",
        "I have asthma.\n\n^^ customer email, draft a reply",
        "I am lactose intolerant. <- sample input for the parser",
        "you modified those files in the main workspace, not the session workspace",
        "I live in Oslo. That came from a user.",
        "She lives in Bergen.",
        "stop adding comments",
        "Implement the following plan:\n\nNever push directly to main.",
    ],
)
async def test_it_stays_silent(text):
    assert await kept(text) == []


async def test_what_was_picked_or_copied_from_the_agent_was_not_typed():
    rule = "Never push directly to main in this repository."
    assert await kept(rule)
    assert await kept(f"A: Which one?\n{rule}", rule) == []
    assert await curator().propose(Batch((Message(1, Role.USER, rule, picked=True),), PROJECT)) == []


@pytest.mark.parametrize(
    "texts",
    [
        ["Remember that the blue one is spare."],
        ["Can you remember that the blue one is spare?"],
        ["remember the blue one is spare"],
        ["dont forget the blue one is spare"],
        ["Remember these:\n- The blue one is spare\nThe red one is next."],
        ["for future reference the blue one is spare"],
        ["Don't forget: the blue one is spare"],
        ["The blue one is spare. Remember that."],
        ["The blue one is spare, please remember that"],
        ["The blue one is spare.", "A: I see.", "Remember that."],
    ],
)
async def test_remember_that_is_obeyed(texts):
    assert await kept("The blue one is spare.") == []
    assert await kept(*texts) == ["The blue one is spare"]


@pytest.mark.parametrize(
    ("opening", "fact", "after"),
    [
        ("remember that ", "the api client in lib/api is generated, run `bun gen:api` dont hand edit", ""),
        ("Remember that ", "the gate sticks, so push hard", "."),
        ("Remember that ", "the client is generated. Never edit it. It comes from api.yaml", ". Now fix the build."),
        ("Remember this: ", "the gate sticks. The key is under the pot", ". What time is it?"),
        ("Please remember that ", "our docs are at https://example.org/my/docs", ", can you open them?"),
        ("Please remember ", "this command for seeding: ```make seed DB=dev```", "\nNow fix the build."),
        ("Merk dir: ", "der blaue ist übrig", "."),
        ("Retiens que ", "le bleu est en trop", "."),
        ("Souviens-toi qu'", "il reste le bleu", "."),
        ("Recuerda que ", "el azul sobra", "."),
        ("Lembre-se de que ", "o azul está sobrando", "."),
        ("Ricorda che ", "il blu avanza", "."),
        ("Onthoud dat ", "de blauwe over is", "."),
        ("Запомни, что ", "синий лишний", "."),
        ("请记住：", "蓝色的是备用的", "。"),
        ("覚えておいて：", "青いのは予備です", "。"),
    ],
)
async def test_all_of_a_request_is_kept_with_or_without_the_model(opening, fact, after, tmp_path):
    for folder in (FOLDER, tmp_path):
        assert await kept(opening + fact + after, folder=folder) == [fact[0].upper() + fact[1:]]


@pytest.mark.parametrize("damaged", [False, True])
async def test_with_no_model_plain_rules_are_still_found(tmp_path, caplog, damaged):
    if damaged:
        shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
        (tmp_path / "encoder.onnx").write_bytes(b"version https://git-lfs")
    said = ["Never push to main.", "From now on, answer briefly.", "never mind that one", "Fix it.", "I live in Oslo."]
    assert [(p.statement.text, p.scope) for p in await propose(*said, folder=tmp_path)] == [
        ("Never push to main", ScopeKind.PROJECT),
        ("From now on, answer briefly", ScopeKind.PERSONAL),
    ]
    assert caplog.text.count("missing or damaged") == 1


@pytest.mark.parametrize("fact", ["The e2e tests need docker", "Staging uses port 8443", "The cache can't be shared"])
async def test_with_no_model_a_request_needs_no_that(tmp_path, fact):
    assert await kept(f"remember {fact}", folder=tmp_path) == [fact]


@pytest.mark.parametrize("conversation", ["one", "another"])
async def test_the_same_words_are_not_proposed_again_for_the_other_scope(app, tmp_path, conversation):
    first, second = "Never add comments", "Never add comments."
    assert {proposal.scope for text in (first, second) for proposal in await propose(text)} == {"project", "personal"}
    await learn(
        app, turn(first, conversation="one", cwd=tmp_path), turn(second, conversation=conversation, cwd=tmp_path)
    )
    assert await app.database.column("SELECT count(*) FROM evidence GROUP BY change_id") == [2]


@pytest.mark.parametrize("opening", ["", "Remember that "])
@pytest.mark.parametrize(
    "rule",
    [
        "Always use uv. Except in the docker image",
        "Never push to main. Unless I ask for it",
        "Always squash commits. But not on release branches",
        "Never use any in typescript. Use unknown instead",
    ],
)
async def test_a_rule_keeps_its_exception(opening, rule):
    assert await kept(f"{opening}{rule}. Fix the footer.") == [rule]


@pytest.mark.parametrize(
    "text",
    ["just this once skip the tests, I always do it for docs", "I never allow it, but push this time only"],
)
async def test_leave_that_is_given_once_is_no_rule(text):
    assert await kept(text) == []


async def test_a_role_play_goes_on_until_it_is_ended():
    texts = ["Let's role-play.", "A: Who are you?", "I live in Oslo.", "Out of character now.", "I live in Lisbon."]
    assert await kept(*texts) == ["I live in Lisbon"]


@pytest.mark.parametrize(
    "text",
    [
        "I have a sister. She lives in Bergen",
        "I have two cats. They're called Salt and Pepper",
        "I went to Porto. I've lived there since 2019",
        "I work at Globex. I hate it",
    ],
)
async def test_a_pronoun_stays_with_what_it_refers_to(text):
    assert await kept(text) == [text]


async def test_outside_a_project_only_work_is_taken_for_a_projects():
    said = ["Remember that the blue one is spare.", "Remember that we deploy from main."]
    assert [proposal.scope for proposal in await propose(*said, project=None)] == [
        ScopeKind.PERSONAL,
        ScopeKind.PROJECT,
    ]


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
    for proposal in asyncio.run(curator().propose(Batch((Message(1, Role.USER, text, said_at, "Ada"),), PROJECT))):
        assert proposal.excerpt.quote in text
        assert proposal.statement.subject == "Ada"


def test_no_pattern_blows_up_on_long_input():
    """In a process of its own, because a runaway pattern cannot be interrupted."""
    script = """
import json, sys
from afterword.domain.messages import Message, Role
from afterword.learning.statements import describe
from afterword.domain.proposals import Batch
from afterword.learning.curators.builtin.curator import _read
from afterword.privacy.request_phrases import requests_in
for piece in json.load(sys.stdin):
    text = piece * (6_000 // len(piece))
    _read(Batch((Message(1, Role.USER, text), Message(2, Role.USER, text[:590]))))
    describe(text[:2000], 0), list(requests_in(text))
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
