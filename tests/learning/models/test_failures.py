"""Failure is never success, with either HTTP API."""

import time
from email.utils import formatdate

import pytest

from afterword.domain.errors import AfterwordError, UsageError
from afterword.domain.review import JobState, Origin
from afterword.domain.time import SECOND, now
from afterword.learning import queue
from afterword.store import spending
from afterword.system.logs import log_file
from afterword.system.options import ATTEMPT_SECONDS, CONTEXT_TOKENS, CURATOR_MODEL, CURATOR_URL
from tests.support.model_server import HANG, HANG_UP, Http, Said, entry, memories, model_server
from tests.support.talk import learn, turn

KEY = "sk-test-0123456789abcdefghij"
SAID = "I keep bees in the garden."
BEES = memories(entry("Keeps bees in the garden", SAID))
THREE = [turn(f"{SAID} Hive {number}.", conversation=str(number)) for number in range(3)]


@pytest.fixture(params=["openai", "anthropic"])
def kind(request, app, server):
    server.choose(app, request.param)
    server.usual = BEES
    return request.param


PASSING = [
    (Said("Sure! There is nothing to remember here."), "did not answer in the JSON"),
    (Said('{"answer": "none"}'), "did not answer in the JSON"),
    (Said('{"memories": [{"text": "Keeps bees"}]}'), "did not answer in the JSON"),
    (Said("[" * 100_000), "did not answer in the JSON"),
    (Said('{"memories": []}', "cut"), "cut off"),
    (Said("\ud800", usage=None), "did not answer in the JSON"),
    (Said(" "), "empty answer"),
    (Said('{"memories": []}', "refused"), "refused to answer"),
    (Http(500, f"Failed on: {SAID}"), "status 500"),
    (Http(529), "status 529"),
    (Http(429), "asks Afterword to wait"),
    (Http(200, "<html>Welcome</html>"), "not in the form of its API"),
    (Http(200, {"error": "upstream"}), "not in the form of its API"),
    (Http(200, "{", {"Content-Length": "900"}), "broke off"),
    (HANG_UP, "broke off"),
    (HANG, "longer than 1 second"),
]


async def test_each_passing_failure_backs_off_and_keeps_the_evidence_until_an_answer_comes(app, server, kind):
    await learn(app)
    for reply, reason in PASSING:
        app.settings.set(ATTEMPT_SECONDS, 1 if reply == HANG else 60)
        server.script = [reply]
        await app.queue.retry()
        tally = await learn(app, turn(SAID))
        (job,) = await app.inbox.jobs()
        assert (tally.learned, tally.failed, job.state) == (0, 1, JobState.QUEUED), reason
        assert reason in job.error
        assert job.retry_at > now()
        assert [reason in problem.title for problem in await app.problems.current()] == [True]
    assert len(server.requests) == len(PASSING)
    assert "bees" not in log_file(app.home).read_text()

    app.settings.set(ATTEMPT_SECONDS, 60)
    await app.queue.retry()
    await learn(app)
    (job,) = await app.inbox.jobs()
    assert ([change.statement.text for change in job.changes], job.error) == (["Keeps bees in the garden"], None)
    assert await app.problems.current() == []


async def test_a_server_that_is_not_running_is_a_failure_and_costs_nothing(app, kind):
    with model_server() as stopped:
        stopped.choose(app, kind)
    assert (await learn(app, turn(SAID))).failed == 1
    assert "Nothing answers at" in (await app.inbox.jobs())[0].error
    assert await spending.used_today(app.database) == 0


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_holds_every_job_for_that_long(app, server, kind, as_date):
    server.script = [
        Http(429, headers={"Retry-After": formatdate(time.time() + 3000, usegmt=True) if as_date else "3000"})
    ]
    started = now()
    tally = await learn(app, *THREE)
    await learn(app)
    assert len(server.requests) == 1
    assert max(job.retry_at or 0 for job in await app.inbox.jobs()) > started + 2900 * SECOND
    assert tally.next_due > started + 2900 * SECOND


async def test_being_asked_to_wait_never_fails_a_job_for_good(app, server, monkeypatch):
    server.choose(app)
    monkeypatch.setattr(queue, "BACKOFF", (0,))
    server.script = [Http(500), Http(429)]
    await learn(app, turn(SAID))
    assert [(job.state, job.attempts) for job in await app.inbox.jobs()] == [(JobState.QUEUED, 2)]


LASTING = [
    (Http(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}), "refused the API key", "curator.key"),
    (Http(404, {"error": {"message": "model 'small' not found"}}), "no model called small", "curator.model"),
    (Http(404, {"error": {"type": "not_found_error", "message": "model: small"}}), "no model called", "curator.model"),
    (Http(404, "404 page not found"), "no such model or API", "curator.url"),
    (Http(429, {"error": {"code": "insufficient_quota"}}), "no credit", "retry"),
    (Http(400, {"error": {"code": "context_length_exceeded"}}), "holds less text", "curator.context_tokens"),
]


async def test_each_lasting_failure_stops_all_calls_and_is_announced_once_with_its_fix(app, server, kind, keyring):
    for reply, title, fix in LASTING:
        await app.models.set_key(KEY)
        server.usual, server.requests = reply, []
        await learn(app, *THREE)
        assert (await learn(app)).held
        assert len(server.requests) == 1
        (problem,) = await app.problems.take_unannounced()
        assert (title in problem.title, fix in problem.action) == (True, True), problem

        assert await app.queue.retry() == 3
        await learn(app)
        assert len(server.requests) == 2
        assert await app.problems.take_unannounced() == []
    assert not [path for path in app.home.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    server.usual = BEES
    app.settings.set(CURATOR_MODEL, "large")
    assert (await learn(app)).learned == 3
    assert await app.problems.current() == []


async def test_a_stopped_model_lets_the_running_app_sleep(app, server):
    server.choose(app)
    server.script = [Http(500), Http(401)]
    await learn(app, *THREE)
    async with app.database.transaction() as tx:
        await tx.run("UPDATE jobs SET retry_at = 1")
    writes = []
    app.database.changed.connect(lambda: writes.append(True))
    assert (await app.worker.step(), writes) == (None, [])


async def test_the_built_in_curator_can_take_over_while_the_model_is_stopped(app, server):
    server.choose(app)
    server.usual = Http(401)
    await learn(app, turn("Remember that I am allergic to peanuts."), *THREE)
    (first, *_) = await app.inbox.jobs()
    assert await app.queue.use_builtin([first.id], Origin.WINDOW) == 1
    assert (await learn(app)).learned == 1
    assert (len(server.requests), (await app.inbox.waiting()).changes) == (1, 1)


async def test_the_key_goes_to_its_own_server_alone_and_no_redirect_is_followed(app, server, kind, keyring):
    await app.models.set_key(KEY)
    with model_server() as other:
        server.usual = Http(307, headers={"Location": f"{other.origin}/v1/chat/completions"})
        await learn(app, turn(SAID))
        header = server.headers[0]["authorization" if kind == "openai" else "x-api-key"]
        assert (header.removeprefix("Bearer "), other.headers) == (KEY, [])
        assert "redirects" in (await app.problems.current())[0].title

        app.settings.set(CURATOR_URL, other.origin)
        assert (await learn(app)).learned == 1
        assert KEY not in str(other.headers)


async def test_a_proxy_never_gets_text_that_is_meant_for_this_computer(app, server, monkeypatch):
    server.choose(app)
    with model_server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        monkeypatch.setenv("ALL_PROXY", proxy.origin)
        assert ((await learn(app, turn(SAID))).learned, proxy.headers) == (1, [])


async def test_a_locked_keyring_is_waited_out_and_nothing_goes_without_the_key(app, server, keyring):
    server.choose(app)
    await app.models.set_key(KEY)
    keyring.lock()
    assert (await learn(app, turn(SAID))).failed == 1
    assert ("keyring is locked" in (await app.inbox.jobs())[0].error, server.requests) == (True, [])


async def test_a_key_needs_a_server_and_the_form_of_a_key(app, server, keyring):
    with pytest.raises(UsageError, match="none is chosen"):
        await app.models.set_key(KEY)
    server.choose(app)
    with pytest.raises(UsageError, match="not an API key"):
        await app.models.set_key("two\nlines")
    assert keyring.entries() == []


@pytest.mark.parametrize(
    ("option", "value", "reason"), [(CURATOR_MODEL, "", "No model"), (CONTEXT_TOKENS, 900, "too small")]
)
async def test_settings_that_cannot_work_stop_it_before_any_call(app, server, option, value, reason):
    server.choose(app)
    app.settings.set(option, value)
    await learn(app, *THREE)
    assert [reason in problem.title for problem in await app.problems.current()] == [True]
    assert server.requests == []


async def test_parameters_that_a_server_names_as_unsupported_are_left_out(app, server):
    server.choose(app)
    server.script = [
        Http(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        Http(400, "'temperature' does not support 0.2 with this model."),
        Http(400, "This response_format type is unavailable."),
        Said(f"<think>Bees.</think>\n```json\n{BEES.text}\n```"),
    ]
    await learn(app, turn(SAID))
    last = server.requests[-1]
    assert ({"max_tokens", "temperature"} & last.keys(), last["response_format"]) == (set(), {"type": "json_object"})
    assert (await app.inbox.waiting()).changes == 1


async def test_a_test_says_what_is_wrong_and_ends_a_stop_when_nothing_is(app, server, kind):
    server.script = [Http(401), Said("Hello!"), Said('{"memories": []}')]
    await learn(app, turn(SAID))
    with pytest.raises(AfterwordError, match="did not answer in the JSON"):
        await app.routing.test()
    await app.routing.test()
    assert await app.models.names() == ["large", "small"]
    assert (await learn(app)).learned == 1
