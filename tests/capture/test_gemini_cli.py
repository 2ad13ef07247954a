import html

import pytest

from afterword.domain import served
from tests.support.captured import scan, texts
from tests.support.stores import GeminiSession
from tests.support.transcripts import PNG


@pytest.mark.parametrize("legacy", [False, True])
async def test_only_what_was_typed_is_the_persons(app, user_home, legacy):
    GeminiSession(user_home, legacy=legacy, kind="subagent").user("A task").assistant("x" * 2**20)
    session = GeminiSession(user_home, legacy=legacy).user("<session_context>\nLinux\n</session_context>")
    session.user(f"<hook_context>{html.escape(served.wrap('Ours'))}</hook_context>\n\none", image=PNG).assistant("a")
    assert (await scan(app, "gemini-cli")).attachments == 1
    session.user("A template about bees", displayContent=[{"text": "/poem bees"}]).record("info", "A new version")
    session.user("two\n--- Content from referenced files ---\nIts text").record("user", [{"functionResponse": {}}])
    session.user("I ran the following shell command:\nls")
    await scan(app)
    assert await texts(app) == ["one", "a", "bees", "two"]
    assert [project.folder for project in await app.projects.all()] == ["/home/alex/garden"]


async def test_a_repeated_id_replaces_and_a_removal_does_not_withdraw(app, user_home):
    session = GeminiSession(user_home).user("one")
    prompt = session.last
    session.assistant("Draft").write(session.last | {"content": "Final"})
    session.write({"$patch": {"removeIds": [prompt["id"]]}}).write({"$set": {"messages": [prompt]}})
    await scan(app, "gemini-cli")
    assert await texts(app) == ["one", "Final"]


async def test_a_document_that_is_half_rewritten_is_no_damage(app, user_home):
    session = GeminiSession(user_home, legacy=True).user("one")
    session.path.write_bytes(session.path.read_bytes()[:150])
    assert (await scan(app, "gemini-cli")).skipped == ()
    session.user("two")
    assert (await scan(app)).new_messages == 2
