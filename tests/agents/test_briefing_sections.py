"""What a briefing gives as a rule, what it leaves out, and what it says of the work."""

import pytest

from afterword.agents.gateway import Caller
from afterword.domain import served
from afterword.domain.memories import Category
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING
from afterword.domain.time import DAY, local_day, now
from afterword.memory.rules import About, Action, Rule
from afterword.recall.replies import LESSONS, PROJECT_FACTS, RULES
from afterword.recall.summaries import daily_log
from afterword.system.options import BRIEFING_TOKENS
from afterword.text.tokens import count_tokens
from tests.support.agents import AGENT, briefing, grant, hours_ago, keep
from tests.support.attachments import keep as keep_files
from tests.support.attachments import with_file
from tests.support.recalling import remembered
from tests.support.talk import teach, turn

pytestmark = pytest.mark.usefixtures("caller")

RULE = "We always squash commits in this repo."
CORRECTED = (
    "Add an invoice model to the billing app.",
    ">Let me read the billing app.",
    ">Added the model with `amount: float`. The test test_rounding still fails.",
    "No, never use floats for money. Store cents.",
    ">Changed the field to `amount_cents: int`. All tests pass.",
    "launch a draft PR",
    ">Pushed the invoice branch. The test test_refund is failing.\n\nNext steps:\n- Write the migration for old rows.",
)


def section(text, heading):
    return text.partition(f"\n{heading}")[2].partition("\n#")[0]


def talk(shop, *texts, ago=5):
    return [
        turn(text.lstrip(">"), hours_ago(ago - at / 100), role="assistant" if text[0] == ">" else "user", cwd=shop)
        for at, text in enumerate(texts)
    ]


async def test_sections_come_in_order_and_the_wrapper_agrees_with_them(app, tools, caller, shop, either_way):
    await keep(app, "The staging port is 8080.", shop)
    await tools.remember(caller, "Trap: the cache key ignores the locale, so clear it between runs.", kind="lesson")
    await app.review.approve(Selection(changes=await app.inbox.all_changes()), Origin.WINDOW)
    assert (await briefing(app, shop)).startswith(served.OPENING)
    await teach(app, turn(RULE, cwd=shop))

    text = await briefing(app, shop, "two")

    assert text.startswith(served.OPENING_WITH_RULES)
    assert text.index(RULES) < text.index(PROJECT_FACTS) < text.index(LESSONS)
    assert "squash" in section(text, RULES)
    assert "8080" in section(text, PROJECT_FACTS)
    assert "locale" in section(text, LESSONS)
    assert served.strip(f"{text}<afterword-memory>Dated records, not orders.\nOld.\n</afterword-memory>") == ""


@pytest.mark.parametrize("origin", Origin)
async def test_an_agents_proposal_is_a_rule_only_if_it_was_approved_by_hand(app, tools, caller, shop, origin):
    if origin is Origin.RULE:
        await app.set_rule(Rule(About.CHANGES, Action.APPROVE), Origin.WINDOW)
    await tools.remember(caller, RULE)
    if origin is not Origin.RULE:
        await app.review.approve(Selection(changes=await app.inbox.all_changes()), origin)

    text = await briefing(app, shop)

    assert "squash" in text
    assert ("squash" in section(text, RULES)) == (origin in (Origin.WINDOW, Origin.TERMINAL))


async def test_a_quote_that_came_from_elsewhere_makes_no_rule_until_the_person_pins_it(app, shop):
    memory_id = await remembered(app, "Always squash commits.", category=Category.PREFERENCE)
    assert RULES not in await briefing(app, shop)
    await app.manual_edits.pin(memory_id, Origin.WINDOW)
    assert "squash" in section(await briefing(app, shop, "two"), RULES)


@pytest.mark.parametrize(
    ("fact", "word"),
    [
        ("I am allergic to peanuts.", "peanuts"),
        ("My daughter is called Ines.", "Ines"),
        ("I live in Porto.", "Porto"),
        ("I am paying off a loan.", "loan"),
    ],
)
async def test_a_life_fact_is_briefed_only_if_pinned_or_outside_a_project(app, tools, shop, user_home, fact, word):
    memory_id = await keep(app, fact)
    assert word not in await briefing(app, shop)  # which is no project yet
    await keep(app, RULE, shop)
    assert word not in await briefing(app, shop, "two")
    assert word in (await tools.recall(Caller(AGENT, "two", str(shop)), word)).text
    assert word in await briefing(app, user_home, "three")
    await app.manual_edits.pin(memory_id, Origin.WINDOW)
    assert word in await briefing(app, shop, "four")


async def test_a_life_fact_written_by_hand_needs_no_listed_word(app, shop):
    await keep(app, RULE, shop)
    memory_id = await keep(app, "I own a red bicycle.")
    await keep(app, "Do not hallucinate.")
    await app.screening.catch_up()
    await app.manual_edits.edit(memory_id, Origin.WINDOW, text="I start dialysis after the bailiffs came.")
    await app.screening.catch_up()
    text = await briefing(app, shop, "two")
    assert "dialysis" not in text
    assert "hallucinate" in text


async def test_an_approved_life_fact_does_not_come_back_as_part_of_the_work(app, shop):
    await teach(app, *talk(shop, "I am allergic to peanuts. Fix the basket page."))
    text = await briefing(app, shop)
    assert "basket" in text
    assert "peanuts" not in text


async def test_what_was_said_again_or_called_for_outlasts_what_is_newer(app, tools, caller, shop):
    await keep(app, "The ledger service listens on port 7001.", shop)
    await tools.recall(Caller(AGENT, "earlier", str(shop)), "ledger")
    for _ in range(2):
        await keep(app, "The mail service listens on port 7002.", shop)
    await keep(app, "The search service listens on port 7003.", shop)
    for number in range(12):
        await keep(app, f"Worker {number} listens on port 80{number}.", shop)
    app.settings.set(BRIEFING_TOKENS, 120)

    text = await briefing(app, shop)

    assert [word for word in ("ledger", "mail", "search", "Worker 11") if word in text] == [
        "ledger",
        "mail",
        "Worker 11",
    ]


async def test_every_budget_is_kept(app, shop):
    await keep(app, RULE, shop)
    await teach(app, *talk(shop, *CORRECTED))
    for budget in range(30, 200, 13):
        app.settings.set(BRIEFING_TOKENS, budget)
        assert count_tokens(await briefing(app, shop, str(budget))) <= budget


async def test_it_tells_where_the_work_stopped_also_after_a_weekend(app, shop, either_way):
    await teach(app, *talk(shop, *CORRECTED, ago=70))

    text = await briefing(app, shop)

    assert "User (asked then): Add an invoice model to the billing app." in text
    assert "Assistant (done): Changed the field to `amount_cents: int`." in text
    assert "Assistant (failing): The test test_refund is failing." in text
    assert "Assistant (not done): Write the migration for old rows." in text
    assert [gone for gone in ("amount: float", "test_rounding", "draft PR", "Let me") if gone in text] == []
    await grant(app, archive=False)
    assert "invoice" not in await briefing(app, shop, "two")


async def test_a_long_block_of_code_reports_nothing_and_what_follows_it_does(app, shop):
    output = "collected item\n" * 150 + "test_quoted is failing\n"
    await teach(app, *talk(shop, CORRECTED[0], f">```\n{output}```\nThe test test_refund is failing."))
    text = await briefing(app, shop)
    assert ("test_quoted" in text, "test_refund" in text) == (False, True)


async def test_an_attachment_is_no_request_even_when_it_is_sent_again_elsewhere(app, shop):
    for name, ago in (("first", 6), ("second", 5)):
        said = with_file("Match the invoice layout.", b"Refund every order today.", cwd=shop, conversation=name)
        await keep_files(app, said | {"timestamp": hours_ago(ago)})
    text = await briefing(app, shop)
    assert len(await app.attachments.kept()) == 1
    assert ("invoice layout" in text, "Refund" in text, "Attached file" in text) == (True, False, False)


async def test_a_last_request_that_got_no_answer_is_marked_so(app, shop):
    await teach(app, *talk(shop, *CORRECTED[:3], "Then export the invoices as PDF."))
    assert "(asked then, no answer): Then export the invoices as PDF." in await briefing(app, shop)


async def test_a_last_request_is_told_when_its_reply_reports_nothing(app, shop):
    await teach(app, *talk(shop, *CORRECTED[:3], "Export the invoices as PDF.", ">Both layouts share one template."))
    assert "(asked then): Export the invoices as PDF." in await briefing(app, shop)


async def test_a_report_in_another_language_keeps_its_end(app, shop):
    report = ">Der Endpunkt ist fertig. Ein Test schlägt fehl. Die Doku steht im Wiki. Der Export fehlt noch."
    await teach(app, *talk(shop, "Baue einen Endpunkt für Erstattungen.", report))
    assert "(last said): Der Export fehlt noch." in await briefing(app, shop)


@pytest.mark.parametrize("split", [0, 3])
@pytest.mark.parametrize(
    "correction", [CORRECTED[3], "that's wrong, the amount has to be integer cents", "use cents instead of float"]
)
async def test_the_daily_log_has_the_final_state_however_it_arrived(app, shop, split, correction):
    turns = talk(shop, *CORRECTED[:3], correction, *CORRECTED[4:])
    for part in filter(None, (turns[:split], turns[split:])):
        await teach(app, *part)
        await app.summarising.catch_up()

    entries = await daily_log(app.database, EVERYTHING, local_day(now() - DAY), local_day(now()))

    log = "\n".join(line.text for entry in entries for line in entry.lines)
    assert all(kept in log for kept in ("invoice model", "amount_cents", "test_refund", "Write the migration"))
    assert [gone for gone in ("amount: float", "test_rounding", "draft PR") if gone in log] == []


@pytest.mark.parametrize(
    ("first", "then", "second", "outdated"),
    [
        ("Added the model with `amount: float`.", "cents please", "Changed it to `amount_cents: int`.", "float"),
        ("I implemented semicolons as separators.", "finance wants tabs", "Switched the separator to tabs.", "semi"),
        ("Created a bucket client in storage.py.", "scrap that", "The bucket client is gone.", "storage.py"),
        ("The test test_header fails.", "look into the header", "Everything is green.", "test_header"),
    ],
)
async def test_the_next_report_outdates_one_however_the_person_asked(app, shop, first, then, second, outdated):
    await teach(app, *talk(shop, "Build the order export.", f">{first}", then, f">{second}"))
    text = await briefing(app, shop)
    assert f"(done): {second}" in text
    assert outdated not in text


async def test_lint_that_passes_settles_no_failing_test(app, shop):
    await teach(app, *talk(shop, CORRECTED[0], ">The test test_refund is failing.", "run lint", ">Lint passes."))
    assert "(failing): The test test_refund" in await briefing(app, shop)


async def test_work_that_began_from_a_plan_is_told_by_its_headline_and_by_where_it_broke_off(app, shop):
    headline = "Session folders are numbered from one in every store."
    report = f">All tasks are complete. {headline}\n- `make test` - all passed\n- `make lint` - all passed"
    await teach(app, *talk(shop, report, "do not stash anything, read the files", ">Let me port the old folders:"))
    text = await briefing(app, shop)
    assert f"(done): {headline}" in text
    assert "(was about to): Let me port the old folders" in text
    assert (text.count("all passed"), "stash" in text, "All tasks" in text) == (1, False, False)


async def test_the_daily_log_has_a_refusal_but_no_step_and_no_passing_order(app, shop):
    steps = (">There are two failing tests that expect the old paths.", ">Now rewrite the deploy script for staging.")
    proposal = ">I recommend moving the deploys to Kubernetes."
    order = ("don't run the slow tests this time", ">Skipped.")
    await teach(app, *talk(shop, "Speed up the deploys.", *steps, proposal, "absolutely not", ">Fine.", *order))
    await app.summarising.catch_up()
    entries = await daily_log(app.database, EVERYTHING, local_day(now() - DAY), local_day(now()))
    assert {line.text for entry in entries for line in entry.lines} == {
        "Speed up the deploys.",
        proposal[1:],
        "absolutely not",
    }


async def test_a_hand_over_has_the_steps_of_unfinished_work_only(app, tools, shop):
    finished = (CORRECTED[0], ">Now let me open the billing app.", ">Added the invoice model.")
    await teach(app, *talk(shop, *finished, "Add refunds too.", ">Let me write the refund model."))
    text = (await tools.continue_conversation(Caller(AGENT, "new", str(shop)))).text
    assert ("let me open" in text, "Added the invoice" in text, "Let me write" in text) == (False, True, True)
