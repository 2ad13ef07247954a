import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.app import open_app
from afterword.capture.redaction import MASK, mask_secrets
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL, PRIVATE, Reach
from afterword.memory.export import exported_memories
from afterword.memory.export_records import BadRecordError, read_record
from afterword.memory.importing import import_memories
from afterword.system.paths import Home
from tests.support.curators import MarkedCurator
from tests.support.forgetting import ALLERGY, files_with, forget, id_of, texts
from tests.support.talk import teach, turn, write_history

LATER = "2026-04-01T12:00:00.250Z"
BARE = {"afterword": "memory", "text": "Plays the oboe", "scope": {"kind": "personal"}}


async def export(app):
    return [json.loads(json.dumps(record)) async for record in exported_memories(app.database)]


async def take_in(app, records):
    return await import_memories(app.database, app.tombstones, list(enumerate(records, 1)), mask_secrets)


@pytest.fixture
async def records(app, tmp_path):
    app.curator = MarkedCurator()
    await teach(
        app,
        *ALLERGY,
        turn("Personal (home): Lives in Uppsala."),
        turn("Personal (home): Lives in Trieste.", LATER),
        turn("Personal: Allergic to hazelnuts.", LATER),
        turn("Project: Use pnpm. Private: Écrit des poèmes.", None, conversation="work", cwd=tmp_path / "shop"),
    )
    await app.manual_edits.edit(await id_of(app, "Lives in Trieste"), Origin.SCRIPT, text="Lives near Miramare")
    trip = await app.manual_edits.remember("Flies to Lisbon on 3 May 2031", PERSONAL, Origin.SCRIPT)
    await app.manual_edits.pin(trip, Origin.SCRIPT)
    return await export(app)


@pytest.fixture
async def other(home, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(home.settings, tmp_path / "other")
    async with open_app(Home(tmp_path / "other")) as opened:
        opened.curator = MarkedCurator()
        yield opened


async def test_an_export_comes_back_the_same_through_import_and_only_once(records, other, tmp_path):
    path = write_history(tmp_path / "memories.jsonl", records)

    first, second = [await other.capture.import_paths([path]) for _ in range(2)]

    assert (first.memories, first.new_memories, second.new_memories, first.skipped) == (7, 7, 0, ())
    assert await export(other) == records
    assert [record["status"] for record in records].count("replaced") == 2


async def test_importing_into_its_own_home_changes_nothing(app, records):
    assert (await take_in(app, records)).new_memories == 0
    assert await export(app) == records


async def test_it_merges_with_what_a_home_holds(records, other, tmp_path):
    await teach(
        other,
        turn("Personal: Allergic to hazelnuts.", conversation="here"),
        turn("Project: Use pnpm.", conversation="here", cwd=tmp_path / "shop"),
    )
    held = await id_of(other, "Allergic to hazelnuts")

    assert (await take_in(other, records)).new_memories == 5

    assert [quote.conversation for quote in (await other.memories.get(held)).evidence] == ["here", "talk", "talk"]
    assert len(await other.projects.all()) == 1


async def test_an_edit_made_elsewhere_replaces_the_old_wording(app, records, other):
    await take_in(other, records)
    await app.manual_edits.edit(await id_of(app, "Use pnpm"), Origin.SCRIPT, text="Use bun")

    await take_in(other, await export(app))

    current = [{memory.text for memory in await home.memories.page()} for home in (app, other)]
    assert current[0] == current[1]


async def test_a_memory_made_private_since_stays_private(app, records):
    await app.manual_edits.edit(
        await id_of(app, "Allergic to hazelnuts"), Origin.SCRIPT, text="Avoids nuts", scope=PRIVATE
    )
    assert (await take_in(app, records)).new_memories == 0


async def test_a_private_memory_hides_its_sentence_in_an_archive_that_is_already_there(records, other, tmp_path):
    other.curator.propose = lambda batch: _nothing()
    await teach(other, turn("Private: Écrit des poèmes.", None, conversation="work", cwd=tmp_path / "shop"))
    assert (await other.recall.answer("poèmes", Reach(every_project=True), 500)).text

    await take_in(other, [record | {"evidence": [record["evidence"][0]]} for record in records])

    assert (await other.recall.answer("poèmes", Reach(every_project=True), 500)).text == ""


async def _nothing():
    return []


async def test_what_was_forgotten_stays_out(app, records):
    await forget(app, "Allergic to hazelnuts")
    await forget(app, conversation="work")
    quoting = BARE | {"evidence": [{"quote": "I play the oboe. I'm allergic to hazelnuts."}]}
    renamed = [record | {"id": None} for record in records if record["text"] in ("Allergic to hazelnuts", "Use pnpm")]

    result = await take_in(app, [*records, *renamed, quoting])

    assert (result.new_memories, result.left_out) == (1, 5)
    assert files_with(app.home, "hazel", "pnpm") == []


async def test_secrets_are_masked_in_quotes_and_refused_in_memories(app):
    secret = "My password is hunter2-Xq9!"
    result = await take_in(app, [BARE | {"evidence": [{"quote": secret}]}, BARE | {"text": secret}])
    assert result.skipped == [(2, "It holds a secret, such as a key or a password.")]
    assert MASK in (await texts(app, "evidence", "quote"))[0]
    assert files_with(app.home, "hunter2") == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"text": " "}, "no text"),
        ({"text": "x " * 2000}, "limit of 2,000"),
        ({"scope": None}, "scope cannot be read: it is missing"),
        ({"scope": {"kind": "project"}}, "names no folder"),
        ({"scope": {"kind": "public"}}, "should be 'personal', 'project' or 'private'"),
        ({"said_at": "03/04/2026"}, "said_at cannot be read: it must be a time"),
        ({"pinned": "no"}, "pinned cannot be read: it should be a valid boolean"),
        ({"evidence": ["words"]}, "evidence cannot be read: it must be an object"),
    ],
)
async def test_a_bad_record_is_reported_and_the_rest_goes_in(app, fault, reason):
    result = await take_in(app, [BARE | fault, BARE, BARE])
    ((line, cause),) = result.skipped
    assert (line, result.new_memories) == (1, 1)
    assert reason in cause
    assert await texts(app, "evidence", "quote") == ["Plays the oboe"]


_FIELDS = st.sampled_from(["id", "text", "scope", "kind", "folder", "keys", "slots", "said_at", "ends_on", "evidence"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(_FIELDS, inner),
    max_leaves=5,
)


@given(st.dictionaries(_FIELDS, _VALUES, max_size=3))
def test_any_record_is_read_or_refused_in_a_sentence(fields):
    try:
        outcome = read_record(BARE | fields, mask_secrets).statement.text + "."
    except BadRecordError as error:
        outcome = str(error)
    assert len(outcome) > 1
    assert outcome.endswith(".")


@pytest.mark.parametrize(
    ("fields", "memory_id"),
    [
        ({}, "m4c4dd85b440a"),
        ({"id": "j1"}, "m08243666f926"),
        ({"scope": {"kind": "project", "folder": "/shop", "keys": ["a"]}}, "m368d24a905d8"),
    ],
)
def test_a_record_without_an_id_of_ours_gets_the_same_one_in_every_release(fields, memory_id):
    assert read_record(BARE | fields, mask_secrets).id == memory_id
