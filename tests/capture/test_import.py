import json

import pytest

from afterword.app import open_app
from afterword.capture import cleaning, discovery, storing
from afterword.domain.errors import SettingsError
from afterword.domain.review import Origin
from afterword.domain.time import now
from afterword.memory.rules import About, Action, Rule
from afterword.store.tombstones import NewTombstones
from afterword.system.options import SECRET_PATTERNS
from afterword.system.paths import Home
from tests.support.captured import Read, bytes_in, exported, scan, texts
from tests.support.talk import say, turn, write_history
from tests.support.transcripts import PNG, ClaudeCodeSession, CodexSession


@pytest.mark.parametrize("when", ["2026-03-01T12:00:00Z", None])
@pytest.mark.parametrize("conversation", ["talk", None])
async def test_yes_twice_is_two_messages_however_often_it_is_read(app, tmp_path, when, conversation):
    yes, other = (turn(text, when, conversation=conversation) for text in ("yes", "other"))
    await app.capture.import_paths([write_history(tmp_path / "a.jsonl", [yes, yes])])
    (tmp_path / "moved").mkdir()
    report = await app.capture.import_paths([write_history(tmp_path / "moved" / "a.jsonl", [yes, other, yes, yes])])
    assert (report.messages, report.new_messages) == (4, 2)


async def test_equal_ids_in_other_conversations_or_files_are_other_messages(app, tmp_path):
    await say(app, turn("yes", id=1, conversation="a"), turn("yes", id=1, conversation="b"))
    await say(app, turn("no", id=1, conversation="a"), turn("yes", id=1, conversation="a"))
    for name in ("x.jsonl", "y.jsonl"):
        await app.capture.import_paths([write_history(tmp_path / name, [turn("ok", None, id=1, conversation=None)])])
    assert await texts(app) == ["yes", "yes", "no", "ok", "ok"]


async def test_an_export_doubles_nothing_here_and_is_whole_elsewhere(app, user_home, tmp_path):
    ClaudeCodeSession(user_home).user("my password is hunter22").assistant("Noted.")
    CodexSession(user_home, "C:\\Users\\alex\\shed").user("yes").user("yes")
    await scan(app, "claude-code", "codex")
    await say(app, turn("hello", None, name="Zoë", title="Greetings"), turn("hello", None, name="Zoë"))
    records = await exported(app)
    path = write_history(tmp_path / "export.jsonl", records)

    assert (len(records), (await app.capture.import_paths([path])).new_messages) == (6, 0)
    assert records[-1].items() >= {"source": "plain", "conversation": "talk", "title": "Greetings"}.items()
    async with open_app(Home(tmp_path / "other")) as other:
        await other.capture.import_paths([path])
        assert await exported(other) == records
        assert (await scan(other, "claude-code", "codex")).new_messages == 0


async def test_an_edited_line_of_an_export_is_a_new_message(app):
    await say(app, turn("I live in Porto"))
    (record,) = await exported(app)
    await say(app, record | {"content": "I live in Faro", "source": "codex"})
    assert [record["source"] for record in await exported(app)] == ["plain", "plain"]


def test_a_fingerprint_tells_nothing_about_a_masked_secret(tmp_path):
    paths = [write_history(tmp_path / f"{n}.jsonl", [turn(f"password: hunter{n}")]) for n in (11, 22)]
    assert len({Read(path).messages[0].fingerprint for path in paths}) == 1


async def test_no_secret_reaches_the_home(app):
    key = "ghp_" + "aB3dE6gH9" * 4
    report = await say(app, turn(f"use {key}", name=key, title=key, conversation=key), turn("x", role=key))
    assert report.new_messages == 1
    assert key.encode() not in bytes_in(app.home) + repr(report).encode()


async def test_own_patterns_mask_and_adding_one_doubles_nothing(app):
    await say(app, turn("badge ACME-1234"))
    app.settings.set(SECRET_PATTERNS, "ACME-\\d+\nsecret|x*")
    await say(app, turn("badge ACME-1234"), turn("now ACME-9876"))
    assert await texts(app) == ["badge ACME-1234", "now [secret]"]


async def test_a_bad_pattern_stops_capture_rather_than_masking_less(app):
    app.settings.path.write_text('[capture]\nsecret_patterns = "ACME-("\n')
    with pytest.raises(SettingsError, match="Pattern 1"):
        await say(app, turn("ACME-1234"))
    assert await texts(app) == []


async def test_an_ignored_source_stores_nothing_unless_its_project_says_otherwise(app, tmp_path):
    project = await app.projects.ensure(tmp_path)
    await app.rules.set(Rule(About.CHANGES, Action.IGNORE, source="plain"), Origin.SCRIPT)
    await app.rules.set(Rule(About.CHANGES, Action.ASK, project=project), Origin.SCRIPT)
    report = await say(app, turn("out"), turn("out too", cwd="/elsewhere"), turn("in", cwd=tmp_path))
    assert (await texts(app), report.left_out, await app.projects.all()) == (["in"], 2, [project])
    assert await app.database.value("SELECT count(*) FROM conversations") == 1


async def test_what_was_forgotten_stays_out(app, user_home):
    session = ClaudeCodeSession(user_home).user("gone").user("I keep bees. Fix the test.", image=PNG)
    gone, kept = Read(session.path).messages
    new = NewTombstones(now() + 1)
    new.message(gone.fingerprint, gone.text, gone.said_at)
    new.sentence("I keep bees.", kept.said_at, anywhere=True)
    new.attachment(kept.attachments[0].sha256, kept.said_at)
    app.tombstones.add(new)
    report = await app.capture.import_paths([session.path])
    assert (await texts(app), report.attachments) == (["Fix the test."], 0)
    assert PNG not in bytes_in(app.home)


async def test_equal_bytes_are_one_attachment_and_a_rejected_one_is_not_written_again(app, user_home):
    session = ClaudeCodeSession(user_home).user("a", image=PNG).user("", image=PNG)
    assert (await scan(app, "claude-code")).attachments == 1
    (row,) = await app.database.all("SELECT * FROM attachments")
    assert (row["scope"], app.attachment_files.path(row["sha256"]).read_bytes()) == ("project", PNG)
    assert await app.database.value("SELECT count(*) FROM message_attachments") == 2

    async with app.database.transaction() as tx:
        await tx.update("attachments", row["id"], {"state": "rejected"})
    app.attachment_files.remove(row["sha256"])
    session.user("again", image=PNG)
    assert (await scan(app)).new_messages == 1
    assert list(app.home.attachments.iterdir()) == []


async def test_attachments_past_a_limit_are_refused_by_name_and_the_words_go_in(app, user_home, monkeypatch):
    monkeypatch.setattr(cleaning, "MAX_ATTACHMENT", 1024)
    monkeypatch.setattr(storing, "MAX_WAITING_ATTACHMENTS", 2048)
    session = ClaudeCodeSession(user_home)
    for image in (b"", b"x" * 1025, b"a" * 1024, b"b" * 1024, b"c"):
        session.user("look", image=image)
    report = await scan(app, "claude-code")
    assert (report.new_messages, report.attachments) == (5, 2)
    for skipped, words in zip(report.skipped, ("empty", "limit of 1 KiB", "at most 2 KiB"), strict=True):
        assert words in skipped.reason


async def test_a_message_is_not_stored_without_its_attachments_bytes(app, user_home):
    ClaudeCodeSession(user_home).user("look", image=PNG)
    app.home.attachments.write_text("in the way")
    with pytest.raises(FileExistsError):
        await scan(app, "claude-code")
    app.home.attachments.unlink()
    report = await scan(app)
    assert (report.new_messages, report.attachments) == (1, 1)


async def test_a_folder_is_walked_and_a_clients_other_files_are_passed_over(app, user_home):
    session = ClaudeCodeSession(user_home).user("mine")
    root = user_home / ".claude"
    (root / "settings.json").write_text('{\n  "hooks": {}\n}')
    (root / "history.jsonl").write_text('{"display": "mine", "sessionId": "x"}\n')
    (root / "picture.png").write_bytes(PNG)
    (root / "example.md").write_text(f"An example:\n{json.dumps(turn('I am a king.'))}\n")
    (root / "empty.jsonl").touch()
    (root / "broken.jsonl").write_text("oops\n")
    (session.path.parent / "tool-results").mkdir()
    write_history(session.path.parent / "tool-results" / "fetched.json", [turn("I am a king.")])
    report = await app.capture.import_paths([root, session.path])
    assert (await texts(app), report.messages) == (["mine"], 1)
    assert [skipped.path for skipped in report.skipped] == [str(root / "broken.jsonl")]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "There is no such file or folder."),
        (b"", "The file is empty."),
        (b"[]", "It holds no messages."),
        (PNG, "It is not in a conversation format that Afterword reads."),
        (json.dumps({"name": "x"}).encode(), "It is not in a conversation format that Afterword reads."),
    ],
)
async def test_a_named_file_that_cannot_be_read_gets_one_sentence(app, tmp_path, content, reason):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    report = await app.capture.import_paths([tmp_path / "file"])
    assert (report.read_nothing, [skipped.reason for skipped in report.skipped]) == (True, [reason])


async def test_a_large_import_gives_its_cache_back(app, tmp_path, monkeypatch):
    async def cache_size():
        async with app.database.exclusively() as writer:
            return await writer.value("PRAGMA cache_size")

    async def store(*arguments, **named):
        await really_store(*arguments, **named)
        during.append(await cache_size())

    monkeypatch.setattr(storing, "_LARGE", 0)
    usual, during, really_store = await cache_size(), [], storing.Store.store
    monkeypatch.setattr(storing.Store, "store", store)
    await app.capture.import_paths([write_history(tmp_path / "a.jsonl", [turn("one")])])
    assert usual == await cache_size() != during[-1]


async def test_a_file_that_goes_while_its_folder_is_listed_costs_no_other(app, tmp_path, monkeypatch):
    def gone_if_b(name):
        return (folder / name).unlink() if name == "b.jsonl" else False

    (folder := tmp_path / "chats").mkdir()
    for name in "abc":
        write_history(folder / f"{name}.jsonl", [turn(name)])
    monkeypatch.setattr(discovery, "holds_no_words", gone_if_b)  # between the listing and the look at its size
    assert (await app.capture.import_paths([folder])).skipped == ()
    assert sorted(await texts(app)) == ["a", "c"]
