import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from afterword.agents.gateway import USED_UP, NoGrantError
from afterword.agents.service import Agents
from afterword.app import open_app
from afterword.domain.review import Origin
from afterword.domain.scope import PRIVATE
from afterword.privacy.erasing.targets import Target
from afterword.recall import briefing as listing
from afterword.store import deliveries, ledger
from afterword.system.options import CONVERSATION_TOKENS
from afterword.text.tokens import count_tokens
from tests.support.agents import AGENT, briefing, hours_ago, keep
from tests.support.talk import teach, turn


@pytest.mark.parametrize("connections", [1, 5])
async def test_twenty_parallel_calls_cannot_overspend_or_repeat_and_get_one_notice(app, caller, connections):
    for number in range(36):
        await keep(app, f"Depot{number // 2} stocks {number * 7 + 100} crates.")
    app.settings.set(CONVERSATION_TOKENS, 600)
    async with AsyncExitStack() as stack:
        others = [Agents(await stack.enter_async_context(open_app(app.home))) for _ in range(connections)]
        calls = [others[n % connections].tools.recall(caller, f"depot{n * 4 // 5}", 100) for n in range(20)]
        replies = await asyncio.gather(*calls)

    sent = [item.memory_id for reply in replies for item in reply.items]
    assert 500 < sum(count_tokens(reply.text) for reply in replies) <= 600
    assert len(sent) == len(set(sent)) > 10
    assert [reply.text for reply in replies].count(USED_UP) == 1


async def test_after_the_notice_there_is_silence_until_a_compaction(app, tools, caller, shop):
    await keep(app, "I keep bees.")
    app.settings.set(CONVERSATION_TOKENS, 150)
    await briefing(app, shop)

    texts = [(await tools.list_memories(caller)).text for _ in range(5)]

    assert texts[texts.index(USED_UP) + 1 :] != []
    assert set(texts[texts.index(USED_UP) + 1 :]) == {""}
    assert "bees" in (await tools.list_memories(replace(caller, conversation="two"))).text
    assert await briefing(app, shop, source="resume") == ""
    assert "bees" in await briefing(app, shop, source="compact")


async def test_a_client_that_names_no_conversation_starts_anew_after_a_long_silence(app, tools, caller):
    await keep(app, "I keep bees.")
    await tools.recall(caller, "bees")
    assert "Nothing new" in (await tools.recall(caller, "bees")).text

    async with app.database.transaction() as tx:
        await tx.run("UPDATE ledgers SET used_at = used_at - ?", (ledger.UNNAMED_IDLE + 1,))

    assert (await tools.recall(caller, "bees")).items
    assert not (await tools.recall(caller, "bees")).items


async def test_an_edited_memory_is_sent_again(app, tools, caller):
    memory_id = await keep(app, "I keep bees.")
    await tools.recall(caller, "bees")
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, text="I keep bees on the roof.")

    assert "roof" in (await tools.recall(caller, "bees")).text


async def test_what_changes_while_a_reply_is_made_holds_for_that_reply(app, agents, caller):
    secret = await keep(app, "I write a diary.")
    await keep(app, "I keep bees.")
    meanwhile = [lambda: app.manual_edits.edit(secret, Origin.WINDOW, scope=PRIVATE)]

    async def compose(access, budget, _):
        reply = await listing.memory_list(app.database, access.reach, budget)
        if meanwhile:
            await meanwhile.pop()()
        return reply

    assert [item.text for item in (await agents.gateway.deliver(caller, "list", 500, compose)).items] == [
        "I keep bees."
    ]
    meanwhile.append(lambda: agents.gateway.grants.revoke(AGENT, Origin.WINDOW))
    with pytest.raises(NoGrantError):
        await agents.gateway.deliver(caller, "list", 500, compose)


async def test_the_record_is_word_for_word_until_something_is_forgotten(app, shop, caller):
    await keep(app, "I keep bees.")
    await teach(app, turn("We always use zucchini for tests in this repo.", hours_ago(1), cwd=shop))
    text = await briefing(app, shop)
    assert text.count("zucchini") == 2
    assert [each.text for each in await deliveries.recent(app.database, AGENT)] == [text]

    rule = next(memory for memory in await app.memories.page() if "zucchini" in memory.text)
    await app.purge.forget(Target(memories=(rule.id,)), Origin.SCRIPT)

    (after,) = await deliveries.recent(app.database, AGENT)
    assert "I keep bees." in after.text
    assert deliveries.GONE in after.text
    assert not [path for path in app.home.root.rglob("*") if path.is_file() and b"zucchini" in path.read_bytes()]


async def test_forgetting_only_an_old_wording_takes_it_from_the_record(app, shop, caller):
    memory_id = await keep(app, "I work at Zenithal.")
    await briefing(app, shop)
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, text="I keep bees.")
    (old,) = await app.memories.history(memory_id)

    await app.purge.forget(Target(memories=(old.id,)), Origin.SCRIPT)

    assert "Zenithal" not in (await deliveries.recent(app.database, AGENT))[0].text


async def test_only_the_latest_deliveries_are_kept(app, tools, caller):
    for _ in range(deliveries.KEPT_PER_AGENT + 2):
        await tools.list_memories(caller)
    assert len(await deliveries.recent(app.database, AGENT, 1000)) == deliveries.KEPT_PER_AGENT
