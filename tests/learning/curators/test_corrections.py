"""A correction that the person has to make again and again becomes one proposal."""

import pytest

from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Reach
from afterword.privacy import visibility as visible
from afterword.privacy.erasing.targets import Target
from tests.support.talk import approve_all, learn, turn

COMPLAINTS = ["ugh again, stop adding comments", "stop with the comments. seriously", "ugh. comments. AGAIN"]


def said(texts, folder=None, first=0):
    return [
        turn(text, f"2026-03-{1 + number:02}T12:00:00Z", conversation=f"talk-{number}", cwd=folder)
        for number, text in enumerate(texts, first)
    ]


async def waiting(app):
    rows = await app.database.all("SELECT id, text, scope FROM changes WHERE state = 'waiting'")
    quotes = "SELECT quote FROM evidence WHERE change_id = ?"
    return [(text, scope, set(await app.database.column(quotes, (change,)))) for change, text, scope in rows]


async def served(app):
    visibility = await visible.visibility_for(app.database, Reach())
    rows = await app.database.all(
        f"SELECT m.text, {visible.ORIGIN} FROM messages m JOIN conversations c ON c.id = m.conversation_id"
    )
    return {visibility.shown(row["text"], visible.Origin.of(row)) for row in rows} - {""}


async def test_the_third_conversation_brings_one_proposal_with_all_quotes(app, tmp_path):
    first, second, third = said(COMPLAINTS, tmp_path)
    await learn(app, first)
    await learn(app, second)
    assert await waiting(app) == []
    await learn(app, third)
    assert await waiting(app) == [("Stop adding comments", "project", set(COMPLAINTS))]


async def test_one_history_may_hold_them_all_and_more(app):
    await learn(app, *said([*COMPLAINTS, "no more comments please"]))
    ((_, scope, quotes),) = await waiting(app)
    assert (scope, len(quotes)) == ("personal", 3)


async def test_what_recurs_in_several_projects_is_personal(app, tmp_path):
    for number, text in enumerate(COMPLAINTS):
        (tmp_path / str(number)).mkdir()
        await learn(app, *said([text], tmp_path / str(number), number))
    assert await waiting(app) == [("Stop adding comments", "personal", set(COMPLAINTS))]


@pytest.mark.parametrize(
    "turns",
    [
        [turn(text) for text in COMPLAINTS],
        said(["launch a draft PR"] * 4),
        said(["stop the server"] * 3),
        said(["the build failed again"] * 3),
        said(["stop adding comments", "stop adding emojis", "stop adding fallbacks"]),
        [{**record, "name": name} for record, name in zip(said(COMPLAINTS), ["Ada", "Bo", "Cy"], strict=True)],
    ],
    ids=["one conversation", "a task", "a task with stop", "a report", "three matters", "three people"],
)
async def test_what_is_no_recurring_correction(app, turns):
    await learn(app, *turns)
    assert await waiting(app) == []


async def test_the_earlier_words_are_hidden_until_it_is_approved(app, tmp_path):
    await learn(app, *said(COMPLAINTS[:2], tmp_path))
    assert await served(app) == set(COMPLAINTS[:2])
    await learn(app, *said(COMPLAINTS[2:], tmp_path, 2))
    assert await served(app) == set()
    approved = await approve_all(app)
    assert await served(app) == set(COMPLAINTS)
    await app.review.undo(approved, Origin.SCRIPT)
    assert await served(app) == set()


async def test_a_rejected_one_does_not_come_back_in_other_words(app, tmp_path):
    await learn(app, *said(COMPLAINTS, tmp_path))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await learn(app, *said(["no more comments", "quit adding comments", "enough with the comments"], tmp_path, 3))
    assert await waiting(app) == []


async def test_a_forgotten_conversation_does_not_count(app):
    await learn(app, *said(COMPLAINTS[:2]))
    await app.purge.forget(Target(conversation="talk-0"), Origin.SCRIPT)
    await learn(app, *said(COMPLAINTS[2:], first=2))
    assert await waiting(app) == []


async def test_forgetting_the_memory_takes_all_of_its_quotes(app):
    await learn(app, *said(COMPLAINTS))
    await approve_all(app)
    await app.purge.forget(Target(memories=(await app.database.value("SELECT id FROM memories"),)), Origin.SCRIPT)
    assert await app.database.column("SELECT text FROM messages WHERE text LIKE '%comments%'") == []


async def test_a_message_with_hidden_words_is_not_quoted(app):
    await learn(app, *said([f"{COMPLAINTS[0]}.\nI'm allergic to hazelnuts.", COMPLAINTS[1]]))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await learn(app, *said(COMPLAINTS[2:], first=2))
    assert await waiting(app) == []
