from datetime import UTC, datetime

import pytest

from afterword.conversations.listing import Filter
from afterword.conversations.search import marker_for
from afterword.domain.time import from_datetime
from tests.support.agents import keep, repository
from tests.support.curators import MarkedCurator
from tests.support.recalling import archived, use_model
from tests.support.talk import say, teach, turn


@pytest.fixture
async def shop(app, tmp_path):
    app.curator = app.worker.curator = MarkedCurator()
    folder = repository(tmp_path / "shop")
    await teach(
        app,
        turn("The login test is flaky again.", cwd=folder),
        turn("I looked around. " * 30 + "It is **flaky** because of a shared port.", role="assistant", cwd=folder),
        turn("ok go", cwd=folder),
        turn("What a mess this is.", cwd=folder),
        turn("Sort the imports.", conversation="named", title="Flaky builds"),
    )
    await keep(app, "Dislikes flaky pastry")
    await say(app, turn("Is the upload flaky too?", "2026-05-01T12:00:00Z", conversation="new"))
    return folder


async def test_it_finds_each_kind_and_only_what_bears_on_the_query(app, shop):
    hits = await app.search.find("flaky")
    kinds = ["memory" if hit.memory else "message" if hit.message_id else "conversation" for hit in hits]
    assert sorted(zip(kinds, (hit.excerpt for hit in hits), strict=True)) == [
        ("conversation", "Flaky builds"),
        ("memory", "Dislikes flaky pastry"),
        ("message", "Is the upload flaky too?"),
        ("message", "It is flaky because of a shared port."),
        ("message", "The login test is flaky again."),
    ]
    assert {hit.marked for hit in hits} == {("flaky",), ("Flaky",)}
    assert all(hit.conversation for hit in hits if not hit.memory)


async def test_filters_narrow_it(app, shop):
    project = await app.projects.find(shop)
    assert {hit.conversation.external_id for hit in await app.search.find("flaky", Filter(None, project.id))} == {
        "talk"
    }
    assert await app.search.find("flaky", Filter("codex")) == []
    at = (await app.conversations.get("new")).started_at
    assert [h.excerpt for h in await app.search.find("flaky", Filter(since=at, until=at + 1))] == [
        "Is the upload flaky too?"
    ]


async def test_no_query_is_taken_for_syntax(app, shop):
    for query in ("", '"', "%", "_", "zeppelin OR (", "\\", "NEAR(x y)", "load"):
        assert await app.search.find(query) == []


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("running tests", "Test runs pass.", ["Test", "runs"]),
        ("cafe strasse", "🙂 Straße zum Café", ["Straße", "Café"]),
        ("c++ build", "The C++ build", ["C++", "build"]),
        ("東京", "明日は東京へ", ["東京"]),
    ],
)
def test_words_are_marked_as_they_are_spelled(query, text, marked):
    assert [text[start:end] for start, end in marker_for(query)(text)] == marked


async def test_a_date_finds_what_the_ranking_left_out(app):
    app.curator = app.worker.curator = MarkedCurator()
    old = turn("A long while ago, among many other matters, the cache came up.", "2020-01-01T12:00:00Z")
    await teach(app, old)
    await teach(app, *(turn(f"Clear cache {n}.", conversation=f"day {n // 50}") for n in range(200)))
    [hit] = await app.search.find("cache", Filter(until=from_datetime(datetime(2021, 1, 1, tzinfo=UTC))))
    assert hit.text == old["content"]
    assert hit.key not in [other.key for other in await app.search.find("cache")]


async def test_a_hit_by_meaning_alone_is_told_from_one_by_words(app):
    await archived(app, "My bicycle has a flat tyre again.", "Sort the imports in the billing module.")
    await use_model(app)
    found = {query: await app.search.find(query) for query in ("bike puncture", "tyre", "violin")}
    assert [[hit.by_meaning for hit in hits] for hits in found.values()] == [[True], [False], []]


async def test_titles_and_messages_not_yet_learned_are_found_in_any_case_and_spelling(app):
    words = ("Москва", "Évora", "Straße", "Søren", "C++")
    listed = ", ".join(words)
    await say(app, turn(f"Notes on {listed}.", title=listed))
    for query in (*words, *map(str.lower, words)):
        assert [hit.text for hit in await app.search.find(query)] == [listed, f"Notes on {listed}."], query
