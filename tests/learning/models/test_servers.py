"""What real model servers do: think, cut prompts, refuse fields, reach limits and list in pages."""

import json
import re

import pytest

from afterword.domain.errors import LearningError
from afterword.learning.models.protocol import Request
from afterword.store import spending
from afterword.system.options import CONTEXT_TOKENS
from tests.support.model_server import Http, Said, entry, memories
from tests.support.talk import learn, teach, turn

SAID = "I keep bees in the garden."
BEES = memories(entry("Keeps bees in the garden", SAID)).text
LONG = f"{SAID} " + "The hives stand by the old wall, behind the shed. " * 450
OLLAMA = {"system_fingerprint": "fp_ollama"}
ANSWERED = (1, 1)


async def outcome(app, text=SAID):
    """How many jobs were learned, and how many proposals wait."""
    tally = await learn(app, turn(text, conversation=text))
    return tally.learned, (await app.inbox.waiting()).changes


def thinker(server, needs, shown, *, efforts=None, envelope=None):
    """A model that thinks for `needs` tokens, or for what `efforts` gives. An effort that is not in it is refused."""

    def reply(_):
        request = server.requests[-1]
        limit, thought = request["max_tokens"], needs
        if efforts is not None and (effort := request.get("reasoning_effort")):
            if effort not in efforts:
                return Http(400, {"error": {"message": f'think value "{effort}" is not supported for this model'}})
            thought = efforts[effort]
        if thought + 60 <= limit:
            return Said(BEES, usage=(700, thought + 60), envelope=envelope or {})
        draft = 'A first try: {"memories": []} But wait'
        text = {"tags": f"<think>{draft}", "part": BEES[:30]}.get(shown, "")
        message = {shown: draft} if shown.startswith("reasoning") else {}
        return Said(text, "cut", (700, limit), message, envelope or {})

    return reply


@pytest.mark.parametrize(
    ("shown", "efforts", "envelope"),
    [
        pytest.param("reasoning", {"none": 0, "low": 5000}, OLLAMA, id="can be turned off"),
        pytest.param("reasoning", {"none": 5000, "low": 400}, OLLAMA, id="ignores none"),
        pytest.param("hidden", {"low": 3000}, None, id="refuses none"),
        pytest.param("part", {}, None, id="refuses every effort"),
        pytest.param("reasoning_content", None, None, id="ignores every effort"),
        pytest.param("tags", None, None, id="thinks in its text"),
    ],
)
async def test_a_thinking_model_gets_to_answer_and_the_next_job_takes_one_request(
    app, server, shown, efforts, envelope
):
    server.choose(app)
    server.usual = thinker(server, 5000, shown, efforts=efforts, envelope=envelope)
    assert await outcome(app) == ANSWERED
    assert await spending.used_today(app.database) >= 2 * 700 + 1024
    server.requests.clear()
    assert (await outcome(app, f"{SAID} Really."))[0] == 1
    assert len(server.requests) == 1


async def test_a_thinking_model_of_anthropic_gets_more_room(app, server):
    server.choose(app, "anthropic")
    server.usual = thinker(server, 9000, "hidden")
    assert await outcome(app) == ANSWERED


async def test_thought_that_is_counted_only_in_the_total_is_noticed_and_paid_for(app, server):
    server.choose(app)
    usage = {"prompt_tokens": 700, "completion_tokens": 10, "total_tokens": 1724}
    server.script = [Said(BEES[:30], "cut", envelope={"usage": usage}), Said(BEES)]
    assert await outcome(app) == ANSWERED
    assert await spending.used_today(app.database) == 1724 + 750


async def test_ollama_is_never_let_think_past_its_context(app, server):
    server.choose(app)
    server.usual = thinker(server, 5000, "reasoning", envelope=OLLAMA)
    assert await outcome(app) == (0, 0)
    assert "still thinking" in (await app.inbox.jobs())[0].error
    assert [request.get("reasoning_effort") for request in server.requests] == [None, "none", "low"]
    assert max(request["max_tokens"] for request in server.requests) <= 4096 - 700


@pytest.mark.parametrize(
    "reply",
    [
        Said("", message={"reasoning_content": BEES}),
        Said("\n", message={"reasoning": f"```json\n{BEES}\n```"}),
        Said(BEES, message={"reasoning_content": '{"memories": []}'}),
        Said(f'Perhaps {{"memories": []}}? No.</think>\n{BEES}'),
        Said(json.dumps(json.loads(BEES) | {"note": "</think>"})),
    ],
)
async def test_a_finished_answer_is_read_wherever_the_server_put_it(app, server, reply):
    server.choose(app)
    server.usual = reply
    assert (await outcome(app), len(server.requests)) == (ANSWERED, 1)


@pytest.mark.parametrize(
    "reply",
    [
        Said("", "cut", message={"reasoning_content": BEES}),
        Said("", usage=(700, 16_000), message={"reasoning": BEES}),
        Said("", message={"reasoning_content": f"A first try:\n{BEES}"}),
        Said("", message={"reasoning_content": f"{BEES}\nBut wait"}),
        Said(f"<think>{BEES}"),
        Said(f"<think>{BEES}</think>", "cut"),
    ],
)
async def test_a_draft_in_a_thought_is_never_the_answer(app, server, reply):
    server.choose(app)
    server.usual = reply
    assert await outcome(app) == (0, 0)
    assert (await app.inbox.jobs())[0].error


@pytest.mark.parametrize(
    ("kind", "read", "envelope", "fitting"),
    [
        ("openai", 2050, {}, 4096),
        ("openai", 2051, OLLAMA, 4096),
        ("openai", 4096, {}, 4096),
        ("openai", 4095, {}, 4096),
        ("openai", 2502, {}, 5000),
        ("openai", 2060, OLLAMA, 2060),
        ("anthropic", 2050, {}, 4096),
    ],
)
async def test_a_prompt_that_the_server_cut_stops_the_calls_and_is_not_learned(
    app, server, kind, read, envelope, fitting
):
    server.choose(app, kind)
    app.settings.set(CONTEXT_TOKENS, 16_000)
    server.usual = memories(usage=(read, 5), envelope=envelope)
    assert await outcome(app, LONG) == (0, 0)
    (problem,) = await app.problems.current()
    assert f"read only {read:,} tokens" in problem.title
    assert f"curator.context_tokens {fitting}`" in problem.action


async def test_the_context_that_is_advised_is_larger_than_the_one_that_cut(app, server):
    server.choose(app)
    server.usual = memories(usage=(2050, 5), envelope=OLLAMA)
    await outcome(app, LONG)
    (problem,) = await app.problems.current()
    assert "a context of 8,192 tokens" in problem.action


@pytest.mark.parametrize(
    ("read", "envelope", "check"),
    [
        pytest.param(2050, {}, Said("{", "cut", (2059, 1)), id="a round count by chance"),
        pytest.param(2048, {}, Said("{", "cut", (9, 1)), id="cached tokens left out"),
        pytest.param(2048, {}, Said("{", "cut", None), id="all of it cached"),
        pytest.param(1300, OLLAMA, Said("{", "cut", (1309, 1)), id="a high estimate"),
        pytest.param(2050, {}, Http(400, "max_tokens or model output limit was reached"), id="the check is refused"),
    ],
)
async def test_a_low_count_alone_is_no_sign_of_a_cut(app, server, read, envelope, check):
    server.choose(app)
    app.settings.set(CONTEXT_TOKENS, 16_000)
    server.script = [Said(BEES, usage=(read, 60), envelope=envelope), check]
    assert await outcome(app, LONG) == ANSWERED
    assert [(request["max_tokens"], request["store"]) for request in server.requests] == [(4000, False), (1, False)]


OWN_LIMIT = "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC."
SPENT = "spend limit"


@pytest.mark.parametrize(
    ("kind", "status", "error", "title", "action"),
    [
        ("anthropic", 400, {"message": OWN_LIMIT}, SPENT, "until 2027-01-01"),
        ("anthropic", 400, {"message": "You have reached your specified workspace API usage limits."}, SPENT, "resets"),
        ("anthropic", 429, {"details": {"error_code": "enforced_spend_limit_reached"}}, SPENT, "Raise"),
        ("openai", 429, {"type": "insufficient_quota", "code": "project_spend_limit_exceeded"}, SPENT, "Raise"),
        ("openai", 429, {"code": "organization_usage_limit_exceeded"}, SPENT, "Raise"),
        ("openai", 400, {"code": "billing_hard_limit_reached"}, SPENT, "Raise"),
        ("openai", 429, {"code": "credit_balance_exhausted"}, "no credit", "Add"),
    ],
)
async def test_a_spend_limit_stops_the_calls_until_a_retry(app, server, kind, status, error, title, action):
    server.choose(app, kind)
    server.script = [Http(status, {"error": error})]
    await learn(app, turn(SAID), turn(SAID, conversation="other"))
    assert ((await learn(app)).held is not None, len(server.requests)) == (True, 1)
    (problem,) = await app.problems.current()
    assert (title in problem.title, action in problem.action) == (True, True), problem
    await app.queue.retry()
    assert (await learn(app)).learned == 2


async def test_a_rate_limit_is_no_spend_limit(app, server):
    server.choose(app, "anthropic")
    server.script = [Http(429, {"error": {"message": "This request would exceed your organization's rate limit."}})]
    await learn(app, turn(SAID))
    assert "asks Afterword to wait" in (await app.inbox.jobs())[0].error


@pytest.mark.parametrize("refusal", [Http(400, 'Unknown name "store": Cannot find field.'), Http(422)])
async def test_a_server_is_told_not_to_store_unless_it_refuses_the_field(app, server, refusal):
    server.choose(app)
    server.usual = lambda _: refusal if "store" in server.requests[-1] else Said(BEES)
    assert await outcome(app) == ANSWERED
    await outcome(app, f"{SAID} Really.")
    assert [request.get("store") for request in server.requests] == [False, None, None]


async def test_another_refusal_does_not_make_later_requests_storable(app, server):
    server.choose(app)
    server.script = [Http(400), Http(400), Said(BEES), Http(400)]
    for _ in range(3):
        await app.queue.retry()
        await outcome(app, f"{SAID} Hive {len(server.requests) // 3}.")
    assert [request.get("store") for request in server.requests] == [False, None, False, False]


async def test_every_page_of_models_is_listed(app, server):
    server.choose(app, "anthropic")
    server.names = [f"model {number:04}&" for number in range(1100)]
    assert await app.models.names() == server.names


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        ("openai", "Invalid schema for response_format 'answer': 'additionalProperties' is required to be false."),
        ("openai", "generation_config.response_schema.properties[memories].items.enum[0]: cannot be empty"),
        ("anthropic", "output_config.format.schema: For 'object' type, 'additionalProperties' must be false"),
    ],
)
async def test_a_server_that_refuses_the_schema_fails_the_test(app, server, kind, complaint):
    server.choose(app, kind)
    server.script = [Http(400, {"error": {"message": complaint}})]
    with pytest.raises(LearningError, match="refuses the schema"):
        await app.routing.test()


def strict(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
async def test_the_mock_refuses_the_schemas_that_real_servers_refuse(app, server, kind):
    server.choose(app, kind)
    text = {"type": "string"}
    model = app.models.chosen()
    await model.answer(Request("Sum up.", "Text.", strict(name=text)))
    for item in (
        text | {"enum": ["", "one"]},
        text | {"maxLength": 9},
        strict(name=text) | {"required": []},
        strict(name=text) | {"additionalProperties": True},
    ):
        with pytest.raises(LearningError, match="refuses the schema"):
            await model.answer(Request("Sum up.", "Text.", strict(listed={"type": "array", "items": item})))


async def test_the_test_asks_as_a_job_does_with_nothing_of_the_persons(app, server):
    server.choose(app)
    server.usual = Said(BEES)
    await teach(app, turn(SAID))
    await learn(app, turn("I keep bees in the garden and on the roof.", conversation="other"))
    await app.routing.test()
    *_, job, test = server.requests
    assert "bees" not in json.dumps(test["messages"][-1])
    assert without_ids(test["messages"][0]["content"]) == without_ids(job["messages"][0]["content"])
    assert without_ids(json.dumps(test["response_format"])) == without_ids(json.dumps(job["response_format"]))


def without_ids(text):
    return re.sub(r'"[0-9a-z]{10}"', "", text)
