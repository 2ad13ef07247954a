"""How far back a source is read, and in which order."""

import os

import pytest

from afterword.capture import cursors, discovery
from afterword.capture.files import InputFile
from afterword.capture.since import days_back, parse_since
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin, Selection
from afterword.domain.time import DAY, SECOND, now, to_iso
from tests.support.captured import bytes_in, scan, texts
from tests.support.transcripts import PNG, ClaudeCodeSession, CodexSession


def ago(days):
    return to_iso(now() - int(days * DAY))


def aged(session, days):
    os.utime(session.path, ((now() - days * DAY) / SECOND,) * 2)
    return session


async def scan_back(app, days, source="claude-code"):
    await app.capture.limit(source, None if days is None else days_back(days), Origin.SCRIPT)
    return await scan(app, source)


@pytest.fixture
def opened(monkeypatch):
    paths, at = [], InputFile.at
    monkeypatch.setattr(InputFile, "at", lambda path, **options: paths.append(path) or at(path, **options))
    return paths


@pytest.mark.parametrize("agent", [ClaudeCodeSession, CodexSession])
async def test_widening_reads_the_older_messages_once_and_narrowing_erases_nothing(app, user_home, agent):
    long = agent(user_home).user("year", ago(300)).user("month", ago(20)).user("week", ago(2))
    aged(agent(user_home).user("ancient", ago(900)), 900)
    await scan_back(app, 7, agent.source)
    assert await texts(app) == ["week"]
    long.user("today")
    await scan(app)
    assert (await scan_back(app, 30, agent.source)).new_messages == 1
    assert (await scan_back(app, None, agent.source)).new_messages == 2
    await scan_back(app, 1, agent.source)
    assert sorted(await texts(app)) == ["ancient", "month", "today", "week", "year"]


async def test_only_files_that_may_hold_something_wanted_are_opened(app, user_home, opened):
    old = aged(ClaudeCodeSession(user_home).user("old", ago(50)), 50)
    whole = ClaudeCodeSession(user_home).user("new")
    await scan_back(app, 7)
    await scan_back(app, 30)
    assert opened == [whole.path]
    old.user("taken up again")
    await scan(app)
    assert await texts(app) == ["new", "taken up again"]


async def test_what_a_narrower_spell_passed_over_is_read_on_widening(app, user_home):
    session = ClaudeCodeSession(user_home).user("first", ago(40))
    await scan_back(app, None)
    session.user("second", ago(20))
    await scan_back(app, 7)
    session.user("third")
    await scan(app)
    await scan_back(app, None)
    assert await texts(app) == ["first", "third", "second"]


async def test_an_old_prompt_takes_its_reply_image_and_title_with_it(app, user_home):
    session = ClaudeCodeSession(user_home).user("my quinces", ago(9), image=PNG).assistant("Those quinces?", ago(1))
    session.user("Thanks.").record("custom-title", customTitle="About quinces")
    assert (await scan_back(app, 7)).attachments == 0
    assert (await texts(app), b"quinces" in bytes_in(app.home)) == (["Thanks."], False)


async def test_switching_off_and_on_keeps_the_limit_and_an_import_ignores_it(app, user_home):
    session = ClaudeCodeSession(user_home).user("old", ago(50))
    await scan_back(app, 7)
    await app.capture.switch("claude-code", False, Origin.SCRIPT)
    assert (await scan(app, "claude-code")).new_messages == 0
    assert (await app.capture.import_paths([session.path])).new_messages == 1


async def test_narrowing_stops_a_scan_that_is_under_way(app, user_home, monkeypatch):
    ClaudeCodeSession(user_home).user("old", ago(50))
    resumed = cursors.resumed

    async def narrowing(*arguments):
        await app.capture.limit("claude-code", days_back(7), Origin.WINDOW)
        return await resumed(*arguments)

    monkeypatch.setattr(cursors, "resumed", narrowing)
    await scan_back(app, None)
    assert await texts(app) == []


@pytest.mark.parametrize("scanned_between", [False, True])
@pytest.mark.parametrize(
    ("before", "left"),
    [
        (["We're off the record.", "Hello."], []),
        (["Don't remember this conversation."], []),
        (["Don't remember my next message."], ["I keep bees."]),
        (["We're off the record.", "Back on the record."], ["I have gout.", "I keep bees."]),
    ],
)
async def test_a_request_not_to_remember_holds_across_the_limit(app, user_home, before, left, scanned_between):
    session = ClaudeCodeSession(user_home)
    for text in before:
        session.user(text, ago(9))
    if scanned_between:
        await scan_back(app, 7)
        await app.worker.work_now()
    session.user("I have gout.").user("I keep bees.")
    await scan_back(app, 7)
    await app.worker.work_now()
    requests = await app.inbox.requests_to_forget()
    assert len(requests) == ("this conversation" in before[0])
    await app.review.approve(Selection(changes=tuple(requests)), Origin.SCRIPT)
    assert list(filter(None, await texts(app))) == left


async def test_a_long_history_is_read_from_its_newest_sitting_back(app, user_home, monkeypatch):
    monkeypatch.setattr(discovery, "FIRST_WAVE", 1)
    for text, days in (("last year", 300), ("last week", 7), ("this morning", 0.02), ("just now", 0)):
        aged(ClaudeCodeSession(user_home).user(text), days)
    await scan(app, "claude-code")
    assert await texts(app) == ["this morning", "just now", "last week", "last year"]


async def test_counting_a_sources_files_opens_none(app, user_home, opened):
    sessions = [aged(ClaudeCodeSession(user_home).user("hello"), days) for days in (3, 50)]
    file_stats = await app.capture.file_stats("claude-code")
    assert (file_stats.files, file_stats.size) == (2, sum(session.path.stat().st_size for session in sessions))
    assert (round((now() - file_stats.changed_at) / DAY), opened) == (3, [])


@pytest.mark.parametrize("text", ["", "soon", "-3d", "2026-13-01", "3000-01-01", "03/04/2026", "30"])
def test_what_does_not_say_how_far_back_is_refused(text):
    with pytest.raises(UsageError):
        parse_since(text)


def test_the_command_remembers_how_far_back(cli, user_home):
    ClaudeCodeSession(user_home).user("old", "2024-01-01T12:00:00Z").user("new", "2025-06-01T12:00:00Z")
    assert "30d" in cli.run("sources", "on", "claude-code", "--since", "soon", code=2).stderr
    assert not cli.json("sources")["sources"][0]["enabled"]
    assert "back to 2025-01-31" in cli.run("sources", "on", "claude-code", "--since", "2025-01-31").stdout
    assert cli.json("scan")["new_messages"] == 1
    assert cli.json("sources", "on", "claude-code", "--since", "all")["sources"][0]["since"] is None
    assert cli.json("scan")["new_messages"] == 1
    assert "stays until you forget" in cli.run("sources", "on", "claude-code", "--since", "30d").stdout
