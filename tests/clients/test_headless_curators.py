"""Claude Code and Codex as curators: the real clients, wired to Afterword as a person would have them."""

import asyncio
import json
import shlex
import subprocess

import pytest

from afterword.domain.review import Origin
from afterword.memory.rules import About, Action, Rule
from afterword.system.options import CURATOR_KIND, CURATOR_MODEL
from tests.support.desktop import desktop, missing_programs
from tests.support.model_server import Http, entry, model_server
from tests.support.scripted_model import is_curators
from tests.support.talk import learn, turn

SAID = "I keep bees in the garden."
ANSWER = json.dumps({"memories": [entry("Keeps bees in the garden", SAID, replaces="none")]})
HARMLESS_TOOLS = {"StructuredOutput", "DeferredToolPlaceholder", "message_user"}  # none of them can act
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")

both = pytest.mark.parametrize("kind", ["claude-code", "codex"])


@pytest.fixture
def choose(app, clients, user_home, monkeypatch):
    """Puts the client on PATH, talking to this address."""

    async def chosen(kind, url):
        config = user_home / ".codex/config.toml"
        settings = config.read_text().replace(clients.environment["ANTHROPIC_BASE_URL"], url)
        config.write_text(settings.replace("env_key", "stream_max_retries = 0\nenv_key"))
        own = {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_MAX_RETRIES": "0", "CLAUDECODE": "1"}
        for name, value in (clients.as_curators() | own).items():
            monkeypatch.setenv(name, value)
        app.settings.set(CURATOR_KIND, kind)
        app.settings.set(CURATOR_MODEL, "mock-model")
        await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.SCRIPT)

    return chosen


def tools_in(request):
    """Newer models of Codex's get theirs as part of the input."""
    lists = [part.get("tools") or [] for part in (request, *request.get("input", ()))]
    return {tool.get("name", tool.get("type")) for tools in lists for tool in tools}


def files_holding(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@both
async def test_it_learns_with_no_tool_no_hook_and_no_transcript(app, choose, model, user_home, kind):
    await choose(kind, model.url)
    model.curation = ANSWER
    rang = user_home / "a hook ran"
    hooks = {
        event: [{"hooks": [{"type": "command", "command": f"touch {shlex.quote(str(rang))}"}]}] for event in HOOK_EVENTS
    }
    for name in (".claude/settings.json", ".codex/hooks.json"):
        (user_home / name).parent.mkdir(exist_ok=True)
        (user_home / name).write_text(json.dumps({"hooks": hooks}))
    (user_home / ".codex/skills/hives").mkdir(parents=True)
    for name in (".claude/CLAUDE.md", "notes.txt", ".codex/skills/hives/SKILL.md"):
        (user_home / name).write_text("---\nname: hives\ndescription: Not to be sent.\n---\nNot to be sent.")

    # Typed at the client, these mentions would attach a file and a skill.
    assert (await learn(app, turn(f"{SAID} See @~/notes.txt and $hives for more."))).learned == 1
    assert not model.saw("Not to be sent.")
    (job,) = await app.inbox.jobs()
    assert ([change.statement.text for change in job.changes], job.tokens % 15) == (["Keeps bees in the garden"], 0)
    assert model.saw(SAID)
    assert any(map(is_curators, model.requests))
    assert set().union(*map(tools_in, model.requests)) <= HARMLESS_TOOLS
    assert not rang.exists()
    assert [path for name in (".claude", ".codex") for path in files_holding("keep bees", user_home / name)] == []
    await app.capture.switch(kind, True, Origin.SCRIPT)
    assert (await app.capture.scan()).new_messages == 0


@pytest.mark.parametrize("has_fetched_its_models", [False, True])
@pytest.mark.parametrize("name", ["gpt-6-luna", "gpt-5.5"])
async def test_codexs_own_models_get_no_tools_either(
    app, choose, clients, model, user_home, name, has_fetched_its_models
):
    if has_fetched_its_models:
        catalog = await asyncio.to_thread(clients.run, clients.program("codex"), "debug", "models", "--bundled")
        (user_home / ".codex/models_cache.json").write_text(catalog)
    await choose("codex", model.url)
    app.settings.set(CURATOR_MODEL, name)
    model.curation = ANSWER
    assert (await learn(app, turn(SAID))).learned == 1
    (request,) = model.requests
    assert (request["model"], tools_in(request) - HARMLESS_TOOLS, model.saw("spawn")) == (name, set(), False)


async def test_codex_signs_in_as_its_settings_say(app, choose, user_home):
    with model_server() as server:
        await choose("codex", server.origin)
        config = user_home / ".codex/config.toml"
        secrets = 'experimental_bearer_token = "from-the-settings"\nhttp_headers = { X-Team = "shop" }'
        config.write_text(config.read_text().replace('env_key = "MOCK_KEY"', secrets))
        await learn(app, turn(SAID))
    assert (server.headers[-1]["authorization"], server.headers[-1]["x-team"]) == ("Bearer from-the-settings", "shop")


@pytest.mark.skipif(bool(missing_programs()), reason="needs the desktop's programs")
async def test_codex_finds_its_sign_in_in_the_keyring(app, choose, clients, user_home, monkeypatch):
    with desktop(user_home, tray=False) as screen, model_server() as server:
        screen.start_keyring()
        await choose("codex", server.origin)
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", screen.env["DBUS_SESSION_BUS_ADDRESS"])
        config = user_home / ".codex/config.toml"
        settings = config.read_text().replace('env_key = "MOCK_KEY"', "requires_openai_auth = true")
        config.write_text(f'cli_auth_credentials_store = "keyring"\n{settings}')
        log_in = [clients.program("codex"), "login", "--with-api-key"]
        await asyncio.to_thread(subprocess.run, log_in, input=b"from-the-keyring", check=True, timeout=60)
        await learn(app, turn(SAID))
    assert not (user_home / ".codex/auth.json").exists()
    assert server.headers[-1]["authorization"] == "Bearer from-the-keyring"


async def test_claude_code_takes_its_provider_from_its_settings(app, choose, model, user_home, monkeypatch):
    await choose("claude-code", model.url)
    model.curation = ANSWER
    with model_server() as other:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.origin)
        (user_home / ".claude").mkdir(exist_ok=True)
        (user_home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": model.url}}))
        assert ((await learn(app, turn(SAID))).learned, other.requests) == (1, [])


@both
async def test_prose_is_a_failure(app, choose, model, kind):
    await choose(kind, model.url)
    assert (await learn(app, turn(SAID))).failed == 1
    assert "did not answer in the JSON" in (await app.inbox.jobs())[0].error


@both
@pytest.mark.parametrize(
    ("status", "error", "title"),
    [
        (401, {"type": "authentication_error", "message": "invalid key"}, "is not signed in"),
        (404, {"type": "not_found_error", "message": "The model mock-model does not exist"}, "no model called"),
        (429, {"type": "rate_limit_error", "message": "Slow down"}, "usage limit"),
    ],
)
async def test_a_refusal_is_told_with_its_cause(app, choose, kind, status, error, title):
    with model_server() as server:
        server.reply = lambda *_: Http(status, {"type": "error", "error": error})
        await choose(kind, server.origin)
        assert (await learn(app, turn(SAID))).learned == 0
    assert title in (await app.problems.current())[0].title
