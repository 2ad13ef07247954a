"""Nothing leaves without consent, and nothing runs up a bill."""

import json

import pytest

from afterword.domain.addresses import parse_address
from afterword.domain.errors import UsageError
from afterword.domain.review import JobState, Origin
from afterword.domain.scope import PERSONAL, PRIVATE, Scope
from afterword.domain.time import DAY, now
from afterword.learning.models.addresses import local_ollama
from afterword.learning.models.consent import CallContext
from afterword.learning.models.errors import WithdrawnError
from afterword.learning.models.protocol import Request
from afterword.memory.rules import About, Action, Rule
from afterword.store import spending
from afterword.system.options import CURATOR_KIND, CURATOR_MODEL, DAILY_TOKENS
from tests.support.model_server import REMOTE_MODEL, Http, entry, memories, model_server
from tests.support.talk import learn, say, teach, turn

SAID = "I keep bees in the garden."
LONG = " ".join(f"Hive number {number} stands by the wall." for number in range(700))


async def allow_all(app):
    pending = await app.sending.pending()
    return await app.sending.allow(pending.job_ids, pending.destination, Origin.WINDOW)


async def states(app):
    return await app.database.column("SELECT state FROM jobs ORDER BY id")


@pytest.mark.parametrize(
    ("url", "stays"),
    [
        ("http://localhost:11434/v1", True),
        ("http://127.0.0.2", True),
        ("https://[::1]:8080/v1/", True),
        ("http://192.168.1.20:11434/v1", False),
        ("http://127.0.0.1.example.org/v1", False),
        ("http://localhost.example.org", False),
        ("http://0.0.0.0:11434", False),
    ],
)
def test_only_a_loopback_address_stays_on_this_computer(url, stays):
    assert parse_address(url).is_loopback is stays


@pytest.mark.parametrize(
    "url", ["localhost:11434", "ftp://x", "http://me:secret@x/v1", "http://x?key=secret", "http://x:y"]
)
def test_a_bad_address_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError) as refusal:
        parse_address(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("variable", "origin"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("http://localhost:9", "http://localhost:9"),
        ("nas", None),
    ],
)
def test_ollama_is_looked_for_on_this_computer_alone(monkeypatch, variable, origin):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    assert getattr(local_ollama(), "origin", None) == origin


async def test_what_is_sent_is_exactly_what_was_shown_and_only_after_allow(app, server, tmp_path):
    server.choose(app, model=REMOTE_MODEL)
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    scopes = {"PERSONAL": PERSONAL, "PRIVATE": PRIVATE}
    for folder in (here, elsewhere):
        folder.mkdir()
        scopes[folder.name.upper()] = Scope.of(await app.projects.ensure(folder))
    for name, scope in scopes.items():
        await app.manual_edits.remember(f"Bees are {name}", scope, Origin.WINDOW)
    await app.manual_edits.remember("Plays the UNRELATED oboe", PERSONAL, Origin.WINDOW)

    await learn(app, turn(f"{SAID} {LONG}", cwd=here))
    (job,) = await app.inbox.jobs()
    assert (job.state, job.destination, server.headers) == (JobState.CONSENT, app.models.destination(), [])
    preview = await app.sending.preview(job.id)
    assert [name for name in [*scopes, "UNRELATED"] if name in preview.text] == ["PERSONAL", "HERE"]

    await app.manual_edits.remember("Bees are LATER", PERSONAL, Origin.WINDOW)
    await allow_all(app)
    await learn(app)
    sent = [[message["content"] for message in request["messages"]] for request in server.requests]
    assert sent == [[request.system_prompt, request.text] for request in preview.requests]
    assert len(sent) > 1


async def test_a_memory_that_is_made_private_or_reworded_after_allow_stays_here(app, server):
    server.choose(app, model=REMOTE_MODEL)
    moved, edited = [await app.manual_edits.remember(f"Bees are {n}", PERSONAL, Origin.WINDOW) for n in ("shy", "calm")]
    await learn(app, turn(SAID))
    await allow_all(app)
    await app.manual_edits.edit(moved, Origin.WINDOW, scope=PRIVATE)
    await app.manual_edits.edit(edited, Origin.WINDOW, text="Bees are angry")
    await learn(app)
    assert json.loads(server.texts[0])["known"] == []


async def test_consent_and_rules_for_one_destination_never_cover_another(app, server):
    server.choose(app, model=REMOTE_MODEL)
    await learn(app, turn(SAID))
    await allow_all(app)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.WINDOW)
    first = app.models.destination()
    with model_server() as other:
        other.choose(app, model=REMOTE_MODEL)
        await learn(app, turn("I keep hens too.", conversation="b"))
        assert await app.sending.allow([1, 2], first, Origin.WINDOW) == 0
        assert (await states(app), other.headers) == (["consent", "consent"], [])
    server.choose(app, model=REMOTE_MODEL)
    assert (await learn(app)).learned == 2


async def test_the_three_decisions_stay_apart(app, server):
    server.choose(app, model=REMOTE_MODEL)
    server.usual = memories(entry("Keeps bees", SAID))
    rule_id = await app.rules.set(Rule(About.CHANGES, Action.APPROVE), Origin.WINDOW)
    await learn(app, turn(SAID))
    assert await states(app) == ["consent"]
    await app.rules.remove(f"r{rule_id}", Origin.WINDOW)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.WINDOW)
    await learn(app)
    assert (await states(app), await app.memories.count()) == (["review"], 0)


async def test_a_project_can_be_kept_from_the_model_by_a_rule(app, server, tmp_path):
    server.choose(app, model=REMOTE_MODEL)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.WINDOW)
    await app.rules.set(Rule(About.SENDING, Action.IGNORE, project=await app.projects.ensure(tmp_path)), Origin.WINDOW)
    await learn(app, turn("Remember that I am allergic to peanuts.", cwd=tmp_path))
    assert (server.headers, (await app.inbox.waiting()).changes) == ([], 1)


async def test_sending_cannot_be_approved_before_there_is_a_destination(app):
    with pytest.raises(UsageError, match="one destination"):
        await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.WINDOW)


@pytest.mark.parametrize("change", [(CURATOR_KIND, "builtin"), (CURATOR_MODEL, "small")])
async def test_jobs_stop_waiting_for_consent_when_nothing_would_leave(app, server, change):
    server.choose(app, model=REMOTE_MODEL)
    await learn(app, turn(SAID))
    app.settings.set(*change)
    assert (await learn(app)).learned == 1


async def test_other_kinds_of_job_need_a_rule_for_all_that_they_hold(app, server):
    server.choose(app, model=REMOTE_MODEL)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE, "codex"), Origin.WINDOW)
    model, request = app.models.chosen(), Request("Sum up.", "Text.", {"type": "object", "additionalProperties": False})
    for origins in ([], [("codex", None), ("opencode", None)]):
        with pytest.raises(WithdrawnError):
            await app.models.ask(model, request, dict, CallContext("summary", origins))
    assert server.headers == []
    assert await app.models.ask(model, request, dict, CallContext("summary", [("codex", None)])) == {"memories": []}


async def test_what_is_off_the_record_or_pasted_is_not_sent(app, server):
    server.choose(app)
    await learn(app, turn("Off the record: I owe money."), turn(f"{SAID}\n```\nSECRET_LOG\n```"))
    assert [word in server.texts[0] for word in ("bees", "money", "SECRET_LOG")] == [True, False, False]


@pytest.mark.parametrize("stop", ["pause", "builtin"])
async def test_no_further_part_is_sent_once_the_person_says_stop(app, server, stop, monkeypatch):
    server.choose(app)
    model = app.models.chosen()
    answer = model.answer

    async def answer_then_stop(request):
        await (app.pauses.pause(Origin.WINDOW) if stop == "pause" else app.queue.use_builtin(None, Origin.WINDOW))
        return await answer(request)

    monkeypatch.setattr(model, "answer", answer_then_stop)
    assert (await learn(app, turn(LONG))).failed == 0
    assert len(server.requests) == 1


@pytest.mark.parametrize("about", [About.CHANGES, About.SENDING])
async def test_no_further_part_of_an_allowed_job_is_sent_once_a_rule_ignores_it(app, server, about, monkeypatch):
    server.choose(app, model=REMOTE_MODEL)
    await learn(app, turn(LONG))
    await allow_all(app)
    model = app.models.chosen()
    answer = model.answer

    async def answer_then_ignore(request):
        await app.rules.set(Rule(about, Action.IGNORE), Origin.WINDOW)
        return await answer(request)

    monkeypatch.setattr(model, "answer", answer_then_ignore)
    assert (await learn(app)).failed + (await learn(app)).failed == 0
    assert (len(server.requests), await states(app)) == (1, ["rejected" if about is About.CHANGES else "done"])


async def test_a_batch_with_nothing_to_learn_needs_no_call_and_no_consent(app, server):
    server.choose(app, model=REMOTE_MODEL)
    await learn(
        app, turn("Shall I run it?", role="assistant"), turn("Yes, go ahead."), turn("```\nls\n```"), turn("Thanks!")
    )
    assert (await states(app), server.headers) == (["done"], [])


async def test_tokens_are_counted_by_job_and_day_and_a_retry_pays_only_for_what_is_missing(app, server):
    server.choose(app)
    server.script = [memories(), memories(ending="cut"), memories(usage=None)]
    await learn(app, turn(LONG))
    assert (await app.inbox.jobs())[0].tokens == 1500
    await app.queue.retry()
    await learn(app)
    assert server.texts.count(server.texts[0]) == 1
    (today,) = await spending.recent_days(app.database, 7)
    assert today.requests == len(server.requests)
    assert today.usage.total > 750 * today.requests  # the reply without counts was estimated


async def test_the_daily_cap_stops_calls_once_and_learning_goes_on_the_next_day(app, server, monkeypatch):
    assert DAILY_TOKENS.default > 0
    server.choose(app)
    app.settings.set(DAILY_TOKENS, 2000)
    tally = await learn(app, *(turn(f"{SAID} Hive {number}.", conversation=str(number)) for number in range(3)))
    assert (tally.learned, tally.failed, await spending.used_today(app.database)) == (2, 0, 1500)
    assert ["daily cap" in problem.title for problem in await app.problems.take_unannounced()] == [True]
    await app.queue.retry()
    await learn(app)
    assert (len(server.requests), await app.problems.take_unannounced()) == (2, [])

    monkeypatch.setattr(spending, "now", lambda: now() + 2 * DAY)
    assert ((await learn(app)).learned, await app.problems.current()) == (1, [])


async def test_an_import_has_an_estimate_before_anything_is_sent(app, server):
    server.choose(app)
    server.usual = Http(500)
    app.settings.set(DAILY_TOKENS, 10_000)
    await say(app, turn(LONG), turn(f"So. {LONG}", conversation="b"))
    estimate = await app.sending.estimate()
    assert (estimate.conversations, estimate.is_large, server.headers) == (2, True, [])
    assert 2 * len(LONG) / 4 < estimate.tokens < 4 * len(LONG) / 4
    assert "2 days under the daily cap" in str(estimate)


async def test_a_job_too_large_for_any_day_fails_and_holds_up_no_other(app, server):
    server.choose(app)
    app.settings.set(DAILY_TOKENS, 3000)
    await learn(app, turn(LONG, "2026-05-01T12:00Z"), turn(SAID, conversation="older"))
    assert (sorted(await states(app)), len(server.requests)) == (["done", "failed"], 1)


async def test_an_earlier_job_s_last_words_are_not_sent_if_they_answer_something_off_the_record(app, server):
    server.choose(app)
    await say(app, turn("Off the record: I owe money."), turn("Shall I always mention the money?", role="assistant"))
    await app.queue.batch(0)
    await learn(app, turn("Yes, from now on.", "2026-03-01T13:00Z"))
    assert ["money" in text for text in server.texts] == [False]


@pytest.mark.parametrize("kept_back_by", ["a rule", "a rule, then moved", "the built-in curator", None])
async def test_words_that_were_kept_from_the_model_do_not_go_as_a_related_memory(
    app, server, tmp_path, tmp_path_factory, kept_back_by
):
    server.choose(app, model=REMOTE_MODEL)
    if kept_back_by in ("a rule", "a rule, then moved"):
        project = await app.projects.ensure(tmp_path)
        await app.rules.set(Rule(About.SENDING, Action.IGNORE, project=project), Origin.SCRIPT)
    await learn(app, turn("I am allergic to lingonberries.", cwd=tmp_path))
    if kept_back_by == "the built-in curator":
        await app.queue.use_builtin(None, Origin.SCRIPT)
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.SCRIPT)
    server.script = [] if kept_back_by else [memories(entry("Allergic to lingonberries", "allergic to lingonberries"))]
    await teach(app)
    [memory], other = await app.memories.page(), tmp_path_factory.mktemp("other")
    if kept_back_by == "a rule, then moved":
        await app.manual_edits.edit(memory.id, Origin.SCRIPT, scope=Scope.of(await app.projects.ensure(other)))

    await learn(app, turn("Is anyone allergic to soup?", conversation="other", cwd=other))
    assert ("lingonberries" in server.texts[-1]) == (kept_back_by is None)
