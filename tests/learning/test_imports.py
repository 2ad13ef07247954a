import asyncio
import json

import pytest

from afterword.domain.errors import AfterwordError
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin, Selection
from afterword.learning import imports
from afterword.memory.export import exported_memories
from afterword.system.options import QUIET_SECONDS
from tests.support.curators import MarkedCurator
from tests.support.forgetting import files_with, forget, texts
from tests.support.model_server import model_server
from tests.support.talk import approve_all, learn, teach, turn, write_history
from tests.support.transcripts import ClaudeCodeSession

PORTO = turn("Personal (home): Lives in Porto.", "2026-02-01T12:00:00Z", conversation="move", cwd="/nowhere/atlas")
TEA = turn("Personal: Likes tea.", "2026-01-01T12:00:00Z", conversation="tea")
TABLES = ("messages", "conversations", "jobs", "changes", "evidence", "memories", "passages", "projects", "imports")


@pytest.fixture
async def app(app):
    app.curator = MarkedCurator()
    return app


@pytest.fixture
def bring(app, tmp_path):
    async def bring(name, *turns):
        path = write_history(tmp_path / name, turns) if turns else tmp_path / name
        async with app.imports.importing([path], Origin.SCRIPT, no_progress) as result:
            return result.batch

    return bring


async def rows(app):
    return {table: [tuple(row) for row in await app.database.all(f"SELECT * FROM {table}")] for table in TABLES}


async def current(app):
    return sorted(memory.text for memory in await app.memories.page())


async def test_taking_back_restores_all_that_was_there_and_the_file_can_come_again(app, bring):
    await teach(app, turn("Personal (home): Lives in Leeds. Personal: Likes tea.", "2025-01-01T12:00:00Z"))
    before = await rows(app)
    batch = await bring("a.jsonl", PORTO, TEA)
    await teach(app)
    assert await current(app) == ["Likes tea", "Lives in Porto"]

    loss = await app.imports.take_back(batch, Origin.SCRIPT)
    assert (loss.messages, loss.memories, loss.restored) == (2, ("Lives in Porto",), ("Lives in Leeds",))
    assert await rows(app) == before

    await bring("a.jsonl")
    await teach(app)
    assert await current(app) == ["Likes tea", "Lives in Porto"]


async def test_what_two_imports_hold_goes_with_the_second(app, bring):
    first, second = await bring("a.jsonl", TEA), await bring("b.jsonl", TEA, PORTO)
    await teach(app)
    assert not (await app.imports.take_back(first, Origin.SCRIPT)).lines()
    assert await current(app) == ["Likes tea", "Lives in Porto"]
    await app.imports.take_back(second, Origin.SCRIPT)
    assert not any((await rows(app)).values())


async def test_an_import_of_nothing_new_is_not_listed_and_holds_nothing(app, bring):
    batch = await bring("a.jsonl", TEA)
    assert await bring("a.jsonl") is None
    assert await app.imports.all() == [batch]
    assert (await app.imports.take_back(batch, Origin.SCRIPT)).messages == 1


@pytest.mark.parametrize("scan_first", [True, False])
async def test_what_a_source_has_read_stays(app, user_home, tmp_path, scan_first):
    session = ClaudeCodeSession(user_home)
    session.user("The hedge needs cutting.")
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    if scan_first:
        await app.capture.scan()
    paths = [session.path, write_history(tmp_path / "a.jsonl", [TEA])]
    async with app.imports.importing(paths, Origin.SCRIPT, no_progress) as result:
        await app.capture.scan()
    await app.imports.take_back(result.batch, Origin.SCRIPT)
    assert await texts(app) == ["The hedge needs cutting."]


async def test_a_source_that_is_turned_on_later_reads_what_was_taken_back(app, user_home):
    session = ClaudeCodeSession(user_home)
    session.user("See this.", image=b"\x89PNG\r\n\x1a\n picture")
    async with app.imports.importing([session.path], Origin.SCRIPT, no_progress) as result:
        assert len(list(app.home.attachments.iterdir())) == 1
    assert (await app.imports.take_back(result.batch, Origin.SCRIPT)).attachments == 1
    assert not list(app.home.attachments.iterdir())
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    assert (await app.capture.scan()).attachments == 1


async def test_equal_proposals_are_reviewed_once_and_a_rejection_outlasts_taking_back(app, bring):
    await learn(app, turn("Personal: Has a cat.", conversation="other"))
    batch = await bring("a.jsonl", TEA, TEA | {"conversation": "again", "content": "Yes. Personal: Likes tea."}, PORTO)
    await learn(app)
    porto, tea = await app.imports.proposals(batch)
    assert (porto.statement.text, len(tea.evidence)) == ("Lives in Porto", 2)
    await app.review.reject(Selection(changes=(tea.id,)), Origin.SCRIPT)
    assert (await app.imports.take_back(batch, Origin.SCRIPT)).changes == 1
    assert await texts(app, "changes") == ["Has a cat"]
    batch = await bring("a.jsonl")
    await learn(app)
    assert [change.statement.text for change in await app.imports.proposals(batch)] == ["Lives in Porto"]


async def test_cancelling_keeps_what_was_learned_and_ends_the_problems_of_the_rest(app, bring):
    batch = await bring("a.jsonl", TEA, PORTO)
    app.curator.error, app.curator.fails_on = ValueError("broken"), "tea"
    await teach(app)
    assert (await app.imports.get(batch.ref)).status == "50% learned"
    assert await app.problems.current()
    assert await app.imports.cancel(batch, Origin.SCRIPT) == 1
    assert (await current(app), await texts(app)) == (["Lives in Porto"], [PORTO["content"]])
    assert not await app.problems.current()


async def test_the_app_learns_only_after_the_estimate_and_then_the_newest_first(app, tmp_path, monkeypatch):
    monkeypatch.setattr(imports, "LARGE_MESSAGES", 2)
    app.settings.set(QUIET_SECONDS, 1)
    async with app.imports.importing([write_history(tmp_path / "a", [TEA, PORTO])], Origin.SCRIPT, no_progress) as came:
        assert "2 messages in 2 conversations, said 2026-01-01 to 2026-02-01" in str(
            await app.import_estimate(came.batch)
        )
        await app.worker.step()
        assert not app.curator.batches
    await app.worker.step()
    assert [batch.messages[0].text for batch in app.curator.batches] == [PORTO["content"], TEA["content"]]


async def test_few_messages_that_would_cost_a_model_much_get_an_estimate_too(app, tmp_path):
    path = write_history(tmp_path / "a.jsonl", [turn("I keep bees on the roof. " * 10_000)])
    with model_server() as server:
        server.choose(app)
        async with app.imports.importing([path], Origin.SCRIPT, no_progress) as result:
            estimate = await app.import_estimate(result.batch)
            assert f"tokens at {estimate.model.destination}" in str(estimate)
        assert not server.requests


async def test_a_stopped_import_is_continued_as_the_same_batch(app, bring, tmp_path):
    path = write_history(tmp_path / "a.jsonl", [turn(f"Line {number}.") for number in range(2100)])

    def stop(label, done, total):
        if done:
            raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await app.imports.importing([path], Origin.SCRIPT, stop).__aenter__()
    (stopped,) = await app.imports.all()
    assert stopped.state == "unfinished"
    assert 0 < stopped.messages < 2100
    whole = await bring("a.jsonl")
    assert (whole.id, whole.state, whole.messages) == (stopped.id, "read", 2100)

    with pytest.raises(asyncio.CancelledError):
        await app.imports.take_back(whole, Origin.SCRIPT, stop)
    assert "partly taken back" in (await app.imports.get(whole.ref)).status
    with pytest.raises(AfterwordError, match="taken back while"):
        await app.capture.import_paths([path], import_id=whole.id)
    await app.imports.take_back(whole, Origin.SCRIPT)
    assert not any((await rows(app)).values())


async def test_imported_memories_are_taken_back_unless_the_person_has_made_them_their_own(app, bring):
    batch = await bring("a.jsonl", turn("Project: Uses pnpm.", cwd="/nowhere/atlas"), TEA)
    await teach(app)
    records = [json.loads(json.dumps(record)) async for record in exported_memories(app.database)]
    await app.imports.take_back(batch, Origin.SCRIPT)
    batch = await bring("memories.jsonl", *records)
    assert batch.contents == "2 memories"
    tea = next(memory for memory in await app.memories.page() if "tea" in memory.text)
    await app.manual_edits.edit(tea.id, Origin.SCRIPT, text="Likes green tea")
    await app.imports.take_back(batch, Origin.SCRIPT)
    assert await current(app) == ["Likes green tea"]
    assert not await app.projects.all()


async def test_forgetting_takes_the_name_of_the_file_too(app, bring):
    await bring("oolong.jsonl", TEA)
    await learn(app)
    await approve_all(app)
    await forget(app, conversation="tea")
    assert not files_with(app.home, "oolong")


def test_the_commands(cli, tmp_path):
    said = [turn("I am allergic to hazelnuts."), *(turn(f"ok {n}", role="assistant") for n in range(1000))]
    done = cli.run("import", write_history(tmp_path / "a.jsonl", said), "--json")
    assert "1,001 messages will be learned" in done.stderr
    ref = json.loads(done.stdout)["import"]
    cli.run("learn")
    assert "hazelnuts" in cli.run("imports", "review", ref).stdout
    assert cli.json("imports", "approve", ref) == {"approved": 1}
    assert "1 memory" in cli.run("imports", "take-back", ref, code=2).stderr
    assert cli.json("imports", "take-back", ref, "--yes")["messages"] == 1001
    assert cli.json("imports") == {"imports": []}
