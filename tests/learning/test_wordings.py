"""A statement is the same one in the person's own words and in the third person, as stored memories have it."""

import pytest

from afterword.domain.memories import Statement
from afterword.domain.review import Origin, Selection
from afterword.store.tombstones import NewTombstones
from afterword.system.options import KEEP_CONVERSATIONS
from tests.support.forgetting import texts
from tests.support.talk import approve_all, learn, teach, turn
from tests.support.upgrading import learn_as_before, upgrade

LATER = "2026-04-01T12:00:00Z"


@pytest.mark.parametrize(
    ("own", "told"),
    [
        ("I live in Oslo", "Lives in Oslo"),
        ("I'm vegan", "Is vegan"),
        ("I am vegan", "I'm vegan"),
        ("We use pnpm", "Uses pnpm"),
        ("I don't eat pork", "Doesn't eat pork"),
        ("I usually study at night", "Usually studies at night"),
        ("I moved to Braga", "Moved to Braga"),
        ("My sister keeps bees", "Sister keeps bees"),
    ],
)
def test_either_wording_finds_the_other(own, told):
    assert Statement(told).key in Statement(own).keys
    assert Statement(own).key in Statement(told).keys


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I eat pork", "Doesn't eat pork"),
        ("I lived in Oslo", "Lives in Oslo"),
        ("My sister lives in Oslo", "Lives in Oslo"),
        ("I run the tests", "Run the tests"),
    ],
)
def test_another_statement_is_not_found(one, other):
    assert set(Statement(one).keys).isdisjoint([Statement(other).key])
    assert set(Statement(other).keys).isdisjoint([Statement(one).key])


async def test_a_repeat_confirms_and_a_move_replaces(app):
    await learn_as_before(app, {"I live in Oslo": "Lives in Oslo"}, turn("Well, I live in Oslo these days."))
    await approve_all(app)
    await upgrade(app)
    await learn(app, turn("I live in Oslo.", LATER))
    assert await app.inbox.all_changes() == ()
    assert [(m.text, len(m.evidence)) for m in await app.memories.page()] == [("Lives in Oslo", 2)]
    await teach(app, turn("I moved to Braga.", "2026-05-01T12:00:00Z"))
    assert [m.text for m in await app.memories.page()] == ["I moved to Braga"]
    await teach(app, turn("I live in Oslo.", "2026-06-01T12:00:00Z"))
    assert ["Oslo" in m.text for m in await app.memories.page()] == [True]


async def test_a_repeat_joins_a_waiting_proposal(app):
    await learn_as_before(app, {"im allergic to kiwi": "Allergic to kiwi"}, turn("im allergic to kiwi"))
    await learn(app, turn("I'm allergic to kiwi.", LATER))
    assert await texts(app, "changes") == ["Allergic to kiwi"]
    assert len(await texts(app, "evidence", "quote")) == 2


@pytest.mark.parametrize("archive", [True, False])
async def test_a_rejected_one_stays_rejected(app, archive):
    app.settings.set(KEEP_CONVERSATIONS, archive)
    await learn_as_before(app, {"I live in Oslo.": "Lives in Oslo"}, turn("I live in Oslo."))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await upgrade(app)
    await learn(app, turn("I live in Oslo.", LATER), turn("I'm allergic to kiwi.", LATER))
    assert [change.statement.text for job in await app.inbox.jobs() for change in job.changes] == [
        "I'm allergic to kiwi"
    ]


async def test_one_that_was_reworded_further_is_known_by_its_quote(app):
    said = "For medical reasons I can't have salt."
    await learn_as_before(app, {said: "Can't have salt for medical reasons"}, turn(said))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await upgrade(app)
    await learn_as_before(app, {said: said[:-1]}, turn(said, LATER))
    assert await app.inbox.all_changes() == ()
    await learn_as_before(app, {said: "Follows a medical diet"}, turn(said, LATER, conversation="other"))
    assert len(await app.inbox.all_changes()) == 1


@pytest.mark.parametrize(
    ("approved", "said", "proposed"),
    [
        (True, "I use neovim, so skip that part", False),
        (True, "I use neovim, but only for notes", True),
        (False, "I use neovim, but only for notes", False),
    ],
)
async def test_an_old_change_is_known_in_a_longer_sentence(app, approved, said, proposed):
    await learn_as_before(app, {"I use neovim.": "Uses neovim"}, turn("I use neovim."))
    decide = app.review.approve if approved else app.review.reject
    await decide(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await upgrade(app)
    await learn_as_before(app, {said: said}, turn(said, LATER))
    assert bool(await app.inbox.all_changes()) == proposed


async def test_a_tombstone_covers_the_other_wording(app):
    new = NewTombstones()
    new.statement(Statement("Lives in Oslo").key, None)
    app.tombstones.add(new)
    await teach(app, turn("I live in Oslo."), turn("I'm allergic to kiwi."))
    assert await texts(app, "memories") == ["I'm allergic to kiwi"]
