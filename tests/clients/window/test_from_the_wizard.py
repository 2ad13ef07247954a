"""A person says yes once in the wizard, and goes on working."""

import asyncio
import json

import pytest

from tests.support.model_server import entry
from tests.support.scripted_model import is_curators
from tests.support.talk import eventually
from tests.support.window import click, open_dialog, settled, titles

CORRECTION = "no, use uv here, not pip"
CAUSE = "test_retry is flaky because the workers share one Redis database in conftest.py."
RULE = "Use uv here, not pip"

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize(
    ("name", "title", "leave"), [("claude-code", "Claude Code", "/exit"), ("codex", "Codex", "/quit")]
)
async def test_a_correction_and_a_found_cause_become_two_approved_memories(
    app, shell, cli, clients, terminal, model, monkeypatch, user_home, name, title, leave
):
    for variable, value in clients.as_curators().items():
        monkeypatch.setenv(variable, value)
    (user_home / ".claude").mkdir(exist_ok=True)
    model.says = CAUSE
    lesson = {"quote": CAUSE, "choice": "", "text": CAUSE, "replaces": "none"}
    rule = entry(RULE, CORRECTION, "project", kind="preference", replaces="none")
    model.curation = json.dumps({"memories": [rule], "lessons": [lesson], "overturned": []})

    shell.show_wizard()
    wizard = await open_dialog()
    for text in ("Next", title, "Next", "My own agent (recommended)", "Next", title, "Next", "Next", "Finish"):
        click(wizard, text)
    await settled(shell)

    def work():
        with terminal(name) as client:
            client.wait_for("Trust all" if name == "codex" else title)
            if name == "codex":
                client.press("Down", "Enter")
            for times, prompt in enumerate(("why is test_retry flaky?", CORRECTION), 1):
                client.type(prompt)
                client.wait_for(CAUSE, times)
            client.type(leave)
            client.wait_for("ENDED")

    await asyncio.to_thread(work)
    inbox = shell.window.page
    await eventually(lambda: titles(inbox.list), 120)
    assert sorted(titles(inbox.list)) == [RULE, CAUSE]
    click(inbox, "Approve all 2 changes")
    await settled(shell)

    memories = (await asyncio.to_thread(cli.json, "memories"))["memories"]
    quotes = {m["text"]: [(quote["kind"], quote["quote"]) for quote in m["evidence"]] for m in memories}
    assert quotes == {RULE: [("said", CORRECTION)], CAUSE: [("found", CAUSE)]}
    (request,) = filter(is_curators, model.requests)
    assert "haiku" in request["model"] if name == "claude-code" else request["model"] == "mock-model"
    await app.capture.scan()
    assert await app.database.value("SELECT count(*) FROM conversations") == 1
    assert await app.problems.current() == []
