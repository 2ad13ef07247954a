"""The person is told when a source's files grow but yield no messages."""

import pytest

from tests.support.captured import scan
from tests.support.stores import GeminiSession, OpenClawSession, OpenCodeSession, run_sql
from tests.support.transcripts import ClaudeCodeSession, CodexSession


async def titles(app):
    return [problem.title for problem in await app.problems.current()]


@pytest.mark.parametrize("kind", [ClaudeCodeSession, CodexSession, GeminiSession, OpenClawSession])
async def test_unknown_records_are_a_problem_until_a_message_comes(app, user_home, kind):
    session = kind(user_home).user("one")
    for _ in range(3):
        assert await titles(app) == []
        session.write({"type": "turn.v9", "body": {"words": "I keep bees"}})
        await scan(app, session.source)
    (title,) = await titles(app)
    assert "yield no messages" in title
    kind(user_home).user("two")
    await scan(app)
    assert await titles(app) == []


@pytest.mark.parametrize(("kind", "table"), [(OpenClawSession, "transcript_events"), (OpenCodeSession, "message")])
async def test_so_is_a_database_with_other_tables(app, user_home, kind, table):
    session = kind(user_home).user("one")
    run_sql(session.path, f"ALTER TABLE {table} RENAME TO turns")
    await scan(app, session.source)
    assert len(await titles(app)) == 1


async def test_tools_subagents_and_bookkeeping_are_not(app, user_home):
    session, subagent = ClaudeCodeSession(user_home), CodexSession(user_home, source={"subagent": {}})
    for _ in range(5):
        session.record("user", message={"content": [{"type": "tool_result", "content": "Some output"}]})
        session.record("new-bookkeeping", note="With some words")
        subagent.user("Do a task")
    for _ in range(5):
        session.record("new-counter", value=5)
    assert (await scan(app, "claude-code", "codex")).messages == 0
    assert await titles(app) == []


async def test_an_import_says_so_too_and_labels_may_be_in_any_case(app, user_home):
    changed = GeminiSession(user_home).record("person", "I keep bees.")
    shouting = GeminiSession(user_home).record(" USER ", "I keep wasps.")
    report = await app.capture.import_paths([changed.path, shouting.path])
    assert (report.messages, [skipped.path for skipped in report.skipped]) == (1, [str(changed.path)])
