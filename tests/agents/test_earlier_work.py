import asyncio

import pytest

from afterword.domain import served
from afterword.domain.scope import PRIVATE, Reach
from afterword.recall.earlier_work import POINTER
from tests.support.agents import event, grant, hear, keep, repository
from tests.support.recalling import archived, remembered, use_model

pytestmark = pytest.mark.usefixtures("caller")

SYMPTOM = "test_webhook_retry is flaky again"
CAUSE = "The cause is that the workers share Redis database 0."
DOUBTFUL = "is the webhook retry flaky on staging workers since the Monday rollout in Frankfurt?"


@pytest.fixture
async def solved(app, shop):
    within = await app.projects.ensure(shop)
    for order in ("commit this", "run the tests again and make sure they pass"):
        await archived(app, order, ">I fixed the import, ran the tests again, and they pass.", within=within)
    said = "test_webhook_retry is flaky on the build server", ">Reading the logs.", f">{CAUSE}"
    return await archived(app, *said, within=within, conversation="debugging")


async def prompted(app, folder, prompt, conversation="one"):
    return await hear(app, event("UserPromptSubmit", folder, conversation, prompt=prompt))


async def test_a_symptom_brings_its_cause_once_and_never_to_its_own_conversation(app, shop, solved, either_way):
    assert await prompted(app, shop, SYMPTOM, "debugging") == ""
    text = await prompted(app, shop, SYMPTOM)
    assert CAUSE in text
    assert POINTER not in text
    assert await prompted(app, shop, SYMPTOM) == ""


async def test_it_keeps_to_the_project_and_the_grant(app, shop, solved, tmp_path):
    assert await prompted(app, repository(tmp_path / "garden"), SYMPTOM) == ""
    await grant(app, archive=False)
    assert await prompted(app, shop, SYMPTOM) == ""


async def test_a_hidden_cause_is_not_brought(app, shop, solved):
    await remembered(app, "The workers share Redis database 0.", scope=PRIVATE, quote=CAUSE, message=solved[2])
    assert "Redis" not in await prompted(app, shop, SYMPTOM)


async def test_routine_orders_get_nothing(app, shop, solved):
    for prompt in ("yes", "commit this", "run the tests again and make sure they pass"):
        assert await prompted(app, shop, prompt) == ""


async def test_a_doubtful_match_gets_one_line_and_a_pointer_once(app, shop, solved):
    text = await prompted(app, shop, DOUBTFUL)
    assert text.endswith(f"\nAssistant: {CAUSE} [p7]{POINTER}{served.CLOSING}")
    assert "build server" not in text
    assert await prompted(app, shop, DOUBTFUL) == ""


async def test_every_budget_is_kept(app, shop, solved):
    await keep(app, "The webhook secret rotates monthly.", shop)
    reach = Reach.working_in(await app.projects.ensure(shop))
    for prompt in (SYMPTOM, DOUBTFUL):
        for budget in range(0, 130, 5):
            assert (await app.recall.relevant(prompt, reach, budget)).tokens <= budget


async def test_memories_go_alone_when_the_search_is_slow(app, shop, solved, monkeypatch):
    await keep(app, "The webhook secret rotates monthly.", shop)
    monkeypatch.setattr("afterword.recall.earlier_work.gather", lambda *_, **__: asyncio.Event().wait())
    reply = await app.recall.relevant(SYMPTOM, Reach.working_in(await app.projects.ensure(shop)), 500, seconds=0.01)
    assert [item.text for item in reply.items] == ["The webhook secret rotates monthly."]


async def test_a_clear_match_is_not_padded_with_conversations_that_share_no_word(app, shop, solved):
    within = await app.projects.ensure(shop)
    await archived(app, "login redirects forever on staging", ">The proxy strips a header.", within=within)
    await use_model(app)
    assert "login" in (await app.recall.answer(SYMPTOM, Reach.working_in(within), 1000)).text
    text = (await app.recall.relevant(SYMPTOM, Reach.working_in(within), 500)).text
    assert (CAUSE in text, "login" in text) == (True, False)


async def test_a_clear_match_is_not_padded_with_conversations_that_share_one_weak_word(app, shop, solved):
    assert "I fixed the import" not in await prompted(app, shop, "test_webhook_retry is flaky, the tests fail again")


async def test_a_question_about_earlier_work_gets_it_if_there_is_any(app, shop):
    options = ">For background jobs there are two options:\n1. Celery\n2. Procrastinate, a queue in Postgres"
    said = "how can invoices be sent later?", options, "fine, go with 2"
    await archived(app, *said, within=await app.projects.ensure(shop))
    for prompt in ("which job queue did we pick and why", "why did you choose Procrastinate?", "remind me: Celery?"):
        text = await prompted(app, shop, prompt, prompt)
        assert ("a queue in Postgres" in text, "go with 2" in text) == (True, True)
    for prompt in ("which font did we pick and why", "did we pick a logo for the invoices?", "did we break Celery?"):
        assert await prompted(app, shop, prompt, prompt) == ""


async def test_a_cause_comes_back_in_any_language_but_an_unanswered_prompt_does_not(app, shop):
    within = await app.projects.ensure(shop)
    await archived(app, "支付回调的测试偶尔失败", within=within)
    assert await prompted(app, shop, "支付回调的测试又失败了") == ""
    await archived(app, "支付回调的测试经常失败", ">根本原因是多个进程共用数据库。", within=within)
    assert "共用数据库" in await prompted(app, shop, "支付回调的测试又失败了")
