import pytest

from afterword.domain.time import to_iso
from tests.support.captured import Read, exported, scan, texts
from tests.support.transcripts import PNG, BareCodexSession, CodexSession


@pytest.mark.parametrize("legacy", [False, True])
def test_each_message_is_read_once_and_without_context(user_home, legacy):
    session = CodexSession(user_home, legacy=legacy)
    session.item("user", "# AGENTS.md instructions for /x\n\nI am a king.").item("developer", "I am a king.")
    session.user("this green", image=PNG).assistant("Noted.").item("user", "Some new kind of context.")
    session.user("# Context from my IDE setup:\nI am a king.\n## My request for Codex:\nyes").user("yes")
    session.record("compacted", {"replacement_history": [{"role": "user", "content": "this green"}]})
    read = Read(session.path)
    assert read.texts == ["this green", "Noted.", "yes", "yes"]
    assert [attachment.content for attachment in read.messages[0].attachments] == [PNG]


def test_response_items_stand_in_where_there_are_no_events(user_home):
    session = CodexSession(user_home, legacy=True).item("user", "<environment_context>x</environment_context>")
    session.item("user", "yes").item("assistant", "Done.").item("user", "yes")
    read = Read(session.path)
    assert read.texts == ["yes", "Done.", "yes"]
    assert len({message.fingerprint for message in read.messages}) == 3


@pytest.mark.parametrize("meta", [{"source": {"subagent": {"thread_spawn": {}}}}, {"thread_source": "subagent"}])
async def test_a_subagent_stays_out_as_it_grows(app, user_home, meta):
    session = CodexSession(user_home, **meta).user("Count the quokkas.")
    await scan(app, "codex")
    session.user("Count them again.")
    assert (await scan(app)).skipped == ()
    assert await texts(app) == []


async def test_an_old_fork_replays_nothing_twice_and_keeps_the_first_time(app, user_home):
    turn, fork_id = "019cbcdc-3a00-7000-8000-000000000001", "019cc000-0000-7000-8000-000000000002"
    fork = CodexSession(user_home, session_id=fork_id, legacy=True, forked_from_id="parent")
    fork.record("session_meta", {"id": "parent"}).user("first", turn=turn).assistant("Good.").user("second")
    await scan(app, "codex")
    CodexSession(user_home, session_id="parent").user("first", turn=turn).assistant("Good.")
    await scan(app)
    assert await texts(app) == ["first", "Good.", "second"]
    assert to_iso(await app.database.value("SELECT min(said_at) FROM messages")).startswith("2026-03-05")


async def test_a_vanished_worktree_joins_its_repository_by_the_noted_remote(app, user_home, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "config").write_text('[remote "origin"]\nurl = git@example.org:alex/garden.git\n')
    project = await app.projects.ensure(tmp_path)
    CodexSession(user_home, "/gone/1f/garden", git={"repository_url": "https://a:pw9@example.org/alex/garden"}).user(
        "x"
    )
    await scan(app, "codex")
    assert await app.database.column("SELECT project_id FROM conversations") == [project.id]
    assert "pw9" not in await app.database.value("SELECT position FROM cursors")


@pytest.mark.parametrize("folder", ["<cwd>/srv/shop</cwd>", "Current working directory: /srv/shop"])
async def test_the_oldest_format_is_read_with_its_files_date(app, user_home, folder):
    session = BareCodexSession(user_home).user("yes").assistant("Good.").user("yes")
    session.path.write_text(session.path.read_text().replace("<cwd>/home/alex/garden</cwd>", folder))
    await scan(app, "codex")
    assert (await app.capture.import_paths([session.path])).new_messages == 0
    assert [(m["content"], m["timestamp"][:10], m["cwd"], m["conversation"]) for m in await exported(app)] == [
        (text, "2025-08-20", "/srv/shop", session.id) for text in ("yes", "Good.", "yes")
    ]
