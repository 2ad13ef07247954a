import base64
import json

import pytest

from afterword.domain.review import Origin
from tests.support.captured import Read, scan, texts
from tests.support.transcripts import PNG, ClaudeCodeSession


@pytest.fixture
def session(user_home):
    return ClaudeCodeSession(user_home)


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ('<pasted_content id="a1">I am a king.</pasted_content id="a1">\n what is this', "what is this"),
        ('<pasted_content id="a1">x</pasted_content> I am a king.</pasted_content id="a1"> why', "why"),
        ('look\n<pasted_content id="a1">\nI am a king, and never closed', "look"),
        ("<system-reminder>Be brief.</system-reminder>I like tea", "I like tea"),
        ("<ide_selection>x = 1</ide_selection>\nrename it", "rename it"),
        ("what does <system-reminder> mean?", "what does <system-reminder> mean?"),
        ("<command-name>/plan</command-name>\n<command-args>use pnpm</command-args>", "use pnpm"),
        ("<afterword-memory>Lives in Porto</afterword-memory>\nhello", "hello"),
        ([{"type": "text", "text": "[Request interrupted by user]"}, {"type": "text", "text": "stop"}], "stop"),
        ("<command-name>/clear</command-name><command-args></command-args>", None),
        ("<bash-stdout>I am a king.</bash-stdout>", None),
        ("<local-command-stdout>I am a king.</local-command-stdout>", None),
        ([{"type": "tool_result", "content": "I am a king."}, {"type": "text", "text": "Tool loaded."}], None),
        ([{"type": "tool_result", "content": "I am a king."}, {"type": "text", "text": "use pnpm"}], "use pnpm"),
    ],
)
def test_only_typed_words_are_kept(session, content, typed):
    assert Read(session.user(content).path).texts == ([typed] if typed else [])


@pytest.mark.parametrize(
    "marks",
    [{"isMeta": True}, {"isSidechain": True}, {"isCompactSummary": True}, {"origin": {"kind": "task-notification"}}],
)
def test_marked_records_are_not_the_persons(session, marks):
    assert Read(session.user("I am a king.", **marks).user("mine").path).texts == ["mine"]


def test_words_typed_while_the_agent_is_busy_count(session):
    queued = {"type": "queued_command", "commandMode": "prompt"}
    session.record("attachment", attachment=queued | {"prompt": "I am left-handed", "origin": {"kind": "human"}})
    session.record("attachment", attachment=queued | {"prompt": "<task-notification>done</task-notification>"})
    session.record("attachment", attachment={"type": "hook_additional_context", "content": ["I am a king."]})
    session.record("api-request-blob", message={"role": "user", "content": "I am left-handed"})
    assert Read(session.path).texts == ["I am left-handed"]


def test_pasted_and_mentioned_images_are_attachments(session):
    image = {"type": "image", "file": {"base64": base64.b64encode(b"other").decode(), "type": "image/png"}}
    session.user("this green", image=PNG)
    session.record("attachment", attachment={"type": "file", "filename": "/x/dot.png", "content": image})
    pasted, mentioned = Read(session.path).messages
    assert (pasted.text, pasted.attachments[0].content) == ("this green", PNG)
    assert (mentioned.attachments[0].name, mentioned.attachments[0].content) == ("dot.png", b"other")


def test_a_bad_image_in_a_queued_prompt_is_reported_once(session):
    parts = [{"type": "text", "text": "this"}, {"type": "image", "source": {"type": "base64", "data": "A"}}]
    read = Read(session.queue("enqueue", parts).queue("dequeue").user(parts).path)
    assert (read.texts, len(read.skipped)) == (["this"], 1)


async def test_a_wandering_cwd_is_one_project_across_scans_and_forks(app, session, user_home):
    session.user("one")
    await scan(app, "claude-code")
    session.user("two", cwd="/home/alex/garden/src").user("three", cwd="/var/log")
    ClaudeCodeSession(user_home).user("four", cwd="/home/alex/garden/src")
    await scan(app)
    assert len(await texts(app)) == 4
    assert [project.folder for project in await app.projects.all()] == ["/home/alex/garden"]


async def test_a_fork_adds_only_its_own_messages(app, session, user_home):
    session.user("yes").assistant("Good.").user("yes")
    await scan(app, "claude-code")
    fork = ClaudeCodeSession(user_home)
    for line in session.path.read_text().splitlines():
        fork.write(json.loads(line) | {"sessionId": fork.id})
    fork.user("and more")
    await scan(app)
    assert await texts(app) == ["yes", "Good.", "yes", "and more"]


async def test_the_persons_title_is_kept_without_its_secret(app, session):
    session.user("hello").write({"type": "custom-title", "customTitle": "db password=Tr0ub4dor"})
    await scan(app, "claude-code")
    assert await app.database.column("SELECT title FROM conversations") == ["db password=[secret]"]


@pytest.mark.parametrize(
    "record",
    [
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "use pnpm"}},
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "[Image #1] use pnpm"}},
        {"type": "user", "message": {"content": "use pnpm"}},
        {"type": "user", "isMeta": True, "message": {"content": "The user sent this:\nuse pnpm\nAddress it."}},
        {"type": "system"},
    ],
)
async def test_a_queued_prompt_is_kept_once_and_in_its_place(app, session, record):
    session.user("one").queue("enqueue", "use pnpm").assistant("a").queue("remove")
    await scan(app, "claude-code")
    session.record(record["type"], **record).assistant("b").user("two")
    await scan(app)
    assert await texts(app) == Read(session.path).texts == ["one", "a", "use pnpm", "b", "two"]


def test_a_queue_gives_only_what_the_person_sent(session):
    session.user("one").queued("<task-notification>I am a king.</task-notification>").queued("/compact")
    session.queue("enqueue", "Withdrawn").queue("popAll", "Withdrawn")
    session.queue("enqueue", "Check the deploy").queue("dequeue").user("Check the deploy", isMeta=True).assistant("a")
    session.queued("A timer").record(
        "attachment", attachment={"type": "queued_command", "prompt": "A timer", "isMeta": True}
    )
    session.queue("enqueue", "Lost in a crash").user("two").queued("three")
    assert Read(session.path).texts == ["one", "a", "two", "three"]


def test_a_queue_holds_no_words_in_the_cursor_and_does_not_keep_it_back(session):
    session.user("one").queued("use pnpm").assistant("a")
    assert "pnpm" not in json.dumps(Read(session.path, "claude-code").position)
    session.user("two").assistant("b")
    assert Read(session.path, "claude-code").position["offset"] == session.path.stat().st_size


async def test_the_agents_title_gives_way_to_the_persons(app, session):
    async def title_after(kind, **fields):
        session.write({"type": kind, **fields})
        await scan(app, "claude-code")
        return await app.database.value("SELECT title FROM conversations")

    session.user("hello")
    assert await title_after("ai-title", aiTitle="A greeting") == "A greeting"
    assert await title_after("ai-title", aiTitle="Bees") == "Bees"
    assert await title_after("custom-title", customTitle="Mine") == "Mine"
    assert await title_after("ai-title", aiTitle="Wasps") == "Mine"


async def test_a_repeated_title_does_not_give_away_a_private_pause(app, session):
    title = {"type": "ai-title", "aiTitle": "Epilepsy at work"}
    await app.pauses.pause(Origin.SCRIPT, private=True)
    session.user("I have epilepsy.").write(title)
    await app.pauses.resume(Origin.SCRIPT)
    session.user("Fix the build.", "2099-01-01T00:00:00Z")
    await scan(app, "claude-code")
    session.write(title)
    await scan(app)
    assert await app.database.column("SELECT title FROM conversations") == [""]
