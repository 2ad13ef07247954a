"""Each conversation goes to the agent that held it, and to no one new. tests/clients has the real agents."""

import json
import shutil

import pytest

from afterword.agents.setup.service import Setup
from afterword.domain.errors import LearningError
from afterword.domain.review import JobState, Origin
from afterword.domain.scope import PERSONAL, PRIVATE, Scope
from afterword.domain.time import DAY, HOUR, MINUTE
from afterword.maintenance import own_agent
from afterword.memory.rules import About, Action, Rule
from afterword.store.grants import Grant, Granted
from afterword.system.options import CURATOR_KIND, CURATOR_MODEL, DAILY_TOKENS
from tests.support.clock import Clock
from tests.support.model_server import entry
from tests.support.own_agents import install_agents
from tests.support.systems import link
from tests.support.talk import learn, say, turn

BEES, HENS = "I keep bees in the garden.", "I keep hens behind the shed."
GATEWAY = '[model_providers.acme]\nname = "Acme"\nbase_url = "https://{}/v1"\nexperimental_bearer_token = "s3cret"\n'


@pytest.fixture
async def agents(app, user_home, monkeypatch):
    played = install_agents(user_home, monkeypatch)
    for agent in played:
        await app.capture.switch(agent.name, True, Origin.SCRIPT)
    app.settings.set(CURATOR_KIND, "own-agent")
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.SCRIPT)
    return played


@pytest.fixture
def claude(agents):
    return agents[0]


@pytest.fixture
def codex(agents):
    return agents[1]


async def catch_up(app):
    await app.capture.scan()
    return await learn(app)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


async def only_reason(app):
    (reason,) = await app.routing.reasons()
    return reason


@pytest.mark.parametrize(("index", "variable"), [(0, "CLAUDE_CONFIG_DIR"), (1, "CODEX_HOME")])
async def test_a_conversation_is_learned_with_the_profile_that_held_it(
    app, agents, user_home, monkeypatch, index, variable
):
    agent, work = agents[index], user_home / "work"
    agent.held(BEES)
    (user_home / f".{agent.program.stem}").rename(work)
    await Setup(app).add_profile(agent.name, "work", work, Origin.SCRIPT)
    await app.capture.switch(f"{agent.name}.work", True, Origin.SCRIPT)
    key = ("ANTHROPIC_API_KEY", "CODEX_API_KEY")[index]
    monkeypatch.setenv(key, "of-the-usual-profile")
    await catch_up(app)
    variables = agent.noted("variables").read_text()
    assert (f"{variable}={work}\n" in variables, key in variables) == (True, False)

    monkeypatch.setenv(variable, str(work))  # Afterword is started from a work shell
    agent.held(HENS)
    await catch_up(app)
    assert f"{variable}=" not in agent.noted("variables").read_text()
    assert [("bees" in call, "hens" in call) for call in agent.calls] == [(True, False), (False, True)]


@pytest.mark.parametrize("share", [shutil.copytree, lambda source, target: link(target, source)])
async def test_a_transcript_that_two_profiles_have_goes_through_neither(app, claude, user_home, share):
    claude.held(BEES)
    (work := user_home / "work").mkdir()
    share(user_home / ".claude" / "projects", work / "projects")
    await Setup(app).add_profile("claude-code", "work", work, Origin.SCRIPT)
    await app.capture.switch("claude-code.work", True, Origin.SCRIPT)
    await catch_up(app)
    assert not claude.calls
    assert "either may have held it" in await only_reason(app)


async def test_each_agent_gets_only_what_it_held_and_is_asked_for_its_small_model(app, claude, codex):
    claude.held(BEES)
    claude.answers(memories=[entry("Keeps bees in the garden", BEES)])
    codex.held(HENS)
    await say(app, turn("I keep goats on the hill."))
    assert (await catch_up(app)).learned == 3
    assert [[word in call for word in ("bees", "hens", "goats")] for call in (*claude.calls, *codex.calls)] == [
        [True, False, False],
        [False, True, False],
    ]
    assert "--model=haiku" in claude.noted("arguments").read_text()
    assert "-luna" in codex.noted("arguments").read_text()
    assert "Keeps bees in the garden" in [c.statement.text for job in await app.inbox.jobs() for c in job.changes]
    assert list((await app.routing.reasons()).values()) == [1]


@pytest.mark.parametrize(
    ("setting", "names"),
    [("sonnet", ["sonnet", "gpt-6-luna"]), ("claude-code=opus, codex=gpt-5.5", ["opus", "gpt-5.5"])],
)
async def test_a_named_model_goes_to_the_agent_that_it_is_meant_for(app, agents, setting, names):
    app.settings.set(CURATOR_MODEL, setting)
    assert [model.name for model in app.models.own_agents().values()] == names


async def test_without_a_rule_it_waits_for_consent_and_shows_where_each_job_would_go(app, claude, codex):
    await app.rules.remove("r1", Origin.SCRIPT)
    claude.held(BEES, ago=MINUTE)
    codex.held(HENS)
    await catch_up(app)
    pending = await app.sending.pending()
    previews = [await app.sending.preview(job_id) for job_id in pending.job_ids]
    assert [preview.destination for preview in previews] == ["OpenAI, through Codex", "Anthropic, through Claude Code"]
    assert claude.calls == codex.calls == []
    await app.sending.allow(pending.job_ids, pending.destination, Origin.SCRIPT)
    await learn(app)
    assert [*codex.calls, *claude.calls] == [preview.requests[0].text for preview in previews]


@pytest.mark.parametrize(
    ("held_with", "file", "content", "reason"),
    [
        ("", "", "", "does not say which provider"),
        ("bedrock", "", "", "another provider than Anthropic"),
        ("customEndpoint", "", "", "another provider than Anthropic"),
        (None, ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "https://llm.example"}}, "than llm.example"),
        (None, ".claude/settings.json", {"env": {"CLAUDE_CODE_USE_VERTEX": 1}}, "than Google Vertex AI"),
        (None, ".claude/settings.json", "{broken", "cannot be read"),
        (None, "shop/.claude/settings.local.json", {"env": {"ANTHROPIC_API_KEY": "a client's"}}, "or sign-in"),
        (None, "shop/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "https://llm.example"}}, "another address"),
        ("customEndpoint", ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "llm.example"}}, "from before"),
    ],
)
async def test_claude_code_gets_nothing_that_may_have_gone_elsewhere(
    app, claude, user_home, held_with, file, content, reason
):
    claude.held("I'm allergic to hazelnuts.", provider=held_with, ago=HOUR)
    if file:
        write(user_home / file, content)
    await catch_up(app)
    (job,) = await app.inbox.jobs()
    assert (claude.calls, len(job.changes), reason in job.builtin_reason) == ([], 1, True)


def resend_a_plan(session):
    session.user("Implement the following plan:\n\n- Split the views.")


def resend_a_marked_plan(session):
    session.user("- Split the views.", planContent="- Split the views.")


def answer_a_question(session):
    questions = [{"question": "Which queue?", "options": [{"label": "RQ"}, {"label": "Celery"}]}]
    call = {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": {"questions": questions}}
    session.record("assistant", message={"id": "msg_01a", "model": "claude-opus-4", "content": [call]})
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "User has answered your questions."}
    answers = {"questions": questions, "answers": {"Which queue?": "RQ"}}
    session.record("user", message={"role": "user", "content": [result]}, toolUseResult=answers)


@pytest.mark.parametrize("step", [resend_a_plan, resend_a_marked_plan, answer_a_question])
@pytest.mark.parametrize(("held_with", "calls"), [(None, 1), ("", 0)])
async def test_a_plan_or_a_dialog_goes_with_its_conversation(app, claude, step, held_with, calls):
    session = claude.held(BEES, provider=held_with)
    step(session)
    claude.held(HENS, provider=held_with, session=session)
    await catch_up(app)
    assert await app.database.value("SELECT count(*) FROM messages WHERE role = 'assistant'") == 3
    assert len(claude.calls) == calls


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ("Claude AI usage limit reached", "usage limit"),
        ("5-hour limit reached · resets 2am", "usage limit"),
        ("You're out of extra usage · resets 2am", "usage limit"),
        ("Credit balance is too low", "no credit"),
    ],
)
async def test_a_limit_holds_the_agent_also_when_it_comes_in_the_middle_of_a_run(app, claude, said, title):
    claude.prints({"type": "result", "is_error": True, "result": said, "usage": {"input_tokens": 9}})
    claude.held(BEES)
    claude.held(HENS)
    await catch_up(app)
    assert (len(claude.calls), [title in problem.title for problem in await app.problems.current()]) == (1, [True])


async def test_an_answer_may_take_several_lines(app, claude):
    answer = json.dumps({"type": "result", "structured_output": {"memories": []}}, indent=2)
    claude.noted("output").write_text(f"[info] starting\n{answer}")
    claude.held(BEES)
    assert ((await catch_up(app)).learned, len(claude.calls)) == (1, 1)


async def test_a_conversation_of_a_local_model_does_not_go_to_openai(app, codex):
    codex.held(HENS, provider="ollama")
    await catch_up(app)
    assert (codex.calls, "another provider than OpenAI" in await only_reason(app)) == ([], True)


async def test_codex_keeps_its_provider_and_sign_in_until_the_address_changes(app, codex, user_home):
    start = '\ufeffmodel = "m1"\nmodel_provider = "acme"\ncli_auth_credentials_store = "keyring"\nnotify = ["say"]\n'
    write(user_home / ".codex/config.toml", start + GATEWAY.format("llm.acme.example"))
    codex.held(HENS, provider="acme", ago=HOUR)
    await catch_up(app)
    arguments = codex.noted("arguments").read_text()
    for carried in ('model_provider="acme"', 'credentials_store="keyring"', "llm.acme.example", 'model="m1"'):
        assert carried in arguments
    assert not any(word in arguments for word in ("s3cret", "notify", "--model"))
    assert "s3cret" in codex.noted("variables").read_text()

    codex.held(BEES, provider="acme", ago=HOUR)
    write(user_home / ".codex/config.toml", start + GATEWAY.format("other.example"))
    await catch_up(app)
    assert (len(codex.calls), "before Codex was set to other.example" in await only_reason(app)) == (1, True)


async def test_the_headers_of_a_provider_are_no_arguments(app, codex, user_home):
    settings = 'model_provider = "acme"\n' + GATEWAY.format("llm.acme.example") + 'http_headers = {X-Key = "h3ader"}'
    write(user_home / ".codex/config.toml", settings)
    codex.held(HENS, provider="acme")
    await catch_up(app)
    arguments = codex.noted("arguments").read_text()
    assert ("X-Key" in arguments, "h3ader" in arguments) == (True, False)
    assert "h3ader" in codex.noted("variables").read_text()


async def test_a_rule_keeps_a_project_from_its_own_agent(app, claude, user_home):
    project = await app.projects.ensure(user_home / "shop")
    await app.set_rule(Rule(About.SENDING, Action.IGNORE, project=project), Origin.SCRIPT)
    claude.held(BEES)
    assert ((await catch_up(app)).learned, claude.calls) == (1, [])
    assert await only_reason(app) == "A rule keeps it from models."


async def test_a_provider_to_which_a_profile_gives_another_address_gets_nothing(app, codex, user_home):
    write(user_home / ".codex/config.toml", 'model_provider = "acme"\n' + GATEWAY.format("llm.acme.example"))
    write(user_home / ".codex/work.config.toml", GATEWAY.format("other.example"))
    codex.held(HENS, provider="acme")
    assert ((await catch_up(app)).learned, codex.calls) == (1, [])
    assert "more than one address" in await only_reason(app)


async def test_one_agent_that_fails_its_test_does_not_hide_the_other(app, agents):
    for agent in agents:
        agent.prints(errors="Not logged in")
    with pytest.raises(LearningError, match=r"`claude` is not signed in.*`codex` is not signed in"):
        await app.routing.test()


@pytest.mark.parametrize(
    "content", ["", "[broken", 'model = 3\nmodel_provider = [1]\nprofile = 1\nmodel_catalog_json = "~nobody9/x"']
)
async def test_odd_settings_of_codex_fail_no_job(app, codex, user_home, content):
    write(user_home / ".codex/config.toml", content)
    codex.held(HENS)
    assert ((await catch_up(app)).learned, len(codex.calls)) == (1, int(content != "[broken"))


async def test_what_was_read_from_another_profile_is_not_sent_with_this_one(app, claude, user_home, monkeypatch):
    claude.held(BEES)
    shutil.move(user_home / ".claude", user_home / ".claude-work")
    with monkeypatch.context() as terminal:
        terminal.setenv("CLAUDE_CONFIG_DIR", str(user_home / ".claude-work"))
        await app.capture.scan()
    await learn(app)
    assert (claude.calls, "another sign-in" in await only_reason(app)) == ([], True)


async def test_a_key_that_claude_code_was_told_not_to_use_is_not_billed(app, claude, user_home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := "declined-" + "k" * 20)
    write(user_home / ".claude.json", {"customApiKeyResponses": {"rejected": [key[-20:]]}})
    claude.held(BEES)
    await catch_up(app)
    assert (len(claude.calls), key in claude.noted("variables").read_text()) == (1, False)


async def test_a_yes_does_not_bring_along_the_suggestion_of_another_provider(app, claude):
    session = claude.held("What now?", "Shall we always deploy from the attic?", provider="bedrock")
    await catch_up(app)
    claude.held("Yes, and I keep bees.", provider="anthropic", session=session)
    await catch_up(app)
    assert ["attic" in call for call in claude.calls] == [False]


async def test_a_missing_agent_leaves_it_to_the_built_in_curator_and_the_commands_say_so(app, cli, claude, codex):
    claude.program.unlink()
    claude.held("I'm allergic to hazelnuts.")
    await catch_up(app)
    assert await app.problems.current() == []
    for command in ("jobs", "status", "curator"):
        assert "`claude` is not on the PATH" in json.dumps(cli.json(command))
    assert [tested["destination"] for tested in cli.json("curator", "test")["tested"]] == ["OpenAI, through Codex"]


@pytest.mark.parametrize(
    ("grant", "shown"),
    [
        (None, []),
        ({}, ["honey", "hives"]),
        ({"scopes": frozenset({Granted.PROJECT})}, ["hives"]),
        ({"scopes": frozenset({Granted.PERSONAL, Granted.PRIVATE})}, ["honey"]),
        ({"folder": "elsewhere"}, ["honey"]),
    ],
)
async def test_it_is_shown_only_the_memories_that_its_grant_gives_it(app, claude, user_home, grant, shown):
    claude.held(BEES)
    await app.capture.scan()
    shop = Scope.of(await app.projects.find(user_home / "shop"))
    for text, scope in (("Sells honey of bees", PERSONAL), ("Bees have hives", shop), ("Bees sting me", PRIVATE)):
        await app.manual_edits.remember(text, scope, Origin.SCRIPT)
    grants = app.grants
    await grants.give(Grant("codex"), Origin.SCRIPT)
    if grant is not None:
        folder = {"folder": user_home / grant["folder"]} if "folder" in grant else {}
        await grants.give(Grant("claude-code", **grant | folder), Origin.SCRIPT)
    await learn(app)
    assert [word for word in ("honey", "hives", "sting") if word in claude.calls[0]] == shown


@pytest.mark.parametrize(("complaint", "title"), [("Not logged in", "not signed in"), ("429", "usage limit")])
async def test_one_agents_trouble_holds_up_no_other_and_is_told_once(app, claude, codex, complaint, title):
    claude.prints(errors=complaint)
    for number in range(3):
        claude.held(f"{BEES} {number}")
        codex.held(f"{HENS} {number}", ago=MINUTE)
    claude.held("I'm allergic to hazelnuts.", provider="bedrock", ago=HOUR)
    assert (await catch_up(app)).learned == 4
    codex.held(HENS)
    await catch_up(app)
    assert (len(claude.calls), len(codex.calls)) == (1, 4)
    assert [title in problem.title for problem in await app.problems.take_unannounced()] == [True]
    await app.queue.retry()
    await learn(app)
    assert (len(claude.calls), await app.problems.take_unannounced()) == (2, [])

    claude.answers()
    await app.queue.retry()
    assert ((await learn(app)).learned, await app.problems.current()) == (3, [])


async def test_removing_a_stopped_agent_ends_its_problem(app, claude):
    claude.prints(errors="Not logged in")
    claude.held(BEES)
    assert (await catch_up(app)).held
    claude.program.unlink()
    assert ((await learn(app)).learned, await app.problems.current()) == (1, [])


@pytest.mark.parametrize(
    ("result", "error"),
    [
        ({"stop_reason": "refusal"}, "refused"),
        ({"stop_reason": "max_tokens", "result": '{"memories": ['}, "cut off"),
        ({"result": "Sure!"}, "did not answer in the JSON"),
    ],
)
async def test_a_bad_answer_keeps_the_job_and_its_messages(app, claude, result, error):
    claude.prints({"type": "result", "usage": {"input_tokens": 9}, **result})
    claude.held(BEES)
    await catch_up(app)
    (job,) = await app.inbox.jobs([JobState.QUEUED])
    assert error in job.error
    claude.answers()
    await app.queue.retry()
    assert ((await learn(app)).learned, claude.calls[1]) == (1, claude.calls[0])


async def test_the_daily_cap_is_for_all_agents_together(app, claude, codex):
    app.settings.set(DAILY_TOKENS, 500)
    claude.held(BEES)
    codex.held(HENS)
    await catch_up(app)
    assert claude.calls == codex.calls == []
    assert ["daily cap" in problem.title for problem in await app.problems.take_unannounced()] == [True]


async def test_the_daily_cap_is_told_once_and_learning_goes_on_at_midnight(app, claude, codex, monkeypatch):
    clock, commits = Clock(monkeypatch), []
    clock.set("2026-03-10T23:00")
    app.settings.set(DAILY_TOKENS, 10_000)
    claude.prints({"type": "result", "structured_output": {"memories": []}, "usage": {"input_tokens": 9900}})
    claude.held(BEES, ago=HOUR)
    codex.held(HENS, ago=2 * HOUR)
    await app.capture.scan()
    assert await app.worker.step() == 3600
    assert ["daily cap" in problem.title for problem in await app.problems.take_unannounced()] == [True]
    app.database.changed.connect(lambda: commits.append("would wake the worker again"))
    await app.worker.step()
    assert (len(claude.calls), codex.calls, commits, await app.problems.take_unannounced()) == (1, [], [], [])
    clock.set("2026-03-11T00:00")
    await app.worker.step()
    assert (len(codex.calls), await app.problems.current()) == (1, [])


async def test_the_turns_of_a_live_conversation_share_calls(app, claude):
    session = None
    for minutes in range(9, 2, -2):  # each turn is followed by more than the usual quiet
        session = claude.held(f"{BEES} {minutes}", ago=minutes * MINUTE, session=session)
        await app.capture.scan()
        wait = await app.worker.step()
    assert (claude.calls, 6 * 60 < wait <= 7 * 60) == ([], True)
    await app.queue.batch_conversation(claude.name, session.id)  # it has ended
    await app.worker.step()
    assert [call.count("bees") for call in claude.calls] == [4]


async def test_what_was_said_before_the_yes_is_asked_about_with_an_estimate(app, claude):
    claude.held(BEES, ago=MINUTE)
    await own_agent.agree(app, Origin.WINDOW)
    claude.held(HENS)
    await catch_up(app)
    await learn(app)
    pending = await app.sending.pending()
    assert (["hens" in call for call in claude.calls], pending.is_history) == ([True], True)
    assert pending.tokens >= (await app.sending.preview(pending.job_ids[0])).requests[0].tokens
    await app.sending.allow(pending.job_ids, pending.destination, Origin.WINDOW)
    await learn(app)
    assert len(claude.calls) == 2


async def test_under_a_rule_of_the_command_line_only_a_large_backlog_is_asked_about(app, codex):
    codex.held(HENS, ago=9 * DAY)
    await catch_up(app)
    for number in range(30):
        codex.held(f"{HENS} {number}", ago=9 * DAY)
    await catch_up(app)
    pending = await app.sending.pending()
    assert (len(codex.calls), len(pending.job_ids)) == (1, 30)
    await app.queue.use_builtin(pending.job_ids[1:], Origin.SCRIPT)
    await learn(app)
    assert len(codex.calls) == 1


async def test_the_estimate_counts_the_instructions_for_lessons_and_the_assistants_prose(app, claude):
    await app.rules.remove("r1", Origin.SCRIPT)
    session = claude.held("Why does the nightly build fail?")
    for step in range(12):
        text = f"Step {step} fails because the cache is stale. " * 30
        session.record("assistant", message={"model": "claude-opus-4", "content": text})
    await app.capture.scan()
    await say(app, turn(BEES * 2000))  # which no agent gets
    estimate = await app.sending.estimate()
    await learn(app)
    assert (estimate.conversations, 0.8 < estimate.tokens / (await app.sending.pending()).tokens < 1.25) == (1, True)
