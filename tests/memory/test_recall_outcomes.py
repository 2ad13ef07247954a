import pytest

from afterword.domain.memories import Category
from afterword.domain.scope import EVERYTHING, Reach, Scope
from afterword.domain.time import DAY
from afterword.recall.outcomes import is_verdict
from tests.support.recalling import MARCH, archived, found, project, remembered

CAUSE = "The workers share Redis database 0, so one flushes what another has queued."
FIX = "The fix is one database for each worker."


@pytest.fixture
async def shop(app):
    return await project(app, "shop")


async def debugged(app, shop, **options):
    steps = [f">Reading module {number}." for number in range(12)]
    return await archived(
        app,
        "test_webhook_retry is flaky on the build server",
        *steps,
        f">## Root cause\n{CAUSE}\n\n{FIX}",
        "ok go",
        ">Done.",
        within=shop,
        **options,
    )


async def test_a_problem_brings_its_cause_and_fix_from_the_end_of_a_long_exchange(app, shop):
    await debugged(app, shop)
    text = (await app.recall.answer("test_webhook_retry is flaky again", Reach.working_in(shop), 120)).text
    assert CAUSE in text
    assert FIX in text


async def test_options_bring_the_choice_and_its_reason(app, shop):
    options = ">For the job queue:\n1. Celery\n2. RQ\n3. A Postgres table"
    reason = "Going with the table, because it needs no other server."
    await archived(app, "We need a job queue.", options, "fine, go with 3", f">{reason}", within=shop)
    texts = await found(app, "which job queue did we pick and why")
    assert texts[-2:] == ["fine, go with 3", reason]
    assert "3. A Postgres table" in texts[-3]


async def test_a_problem_brings_the_fix_that_the_next_exchange_made(app, shop):
    steps = [f">Reading module {number}." for number in range(6)]
    await archived(
        app, "test_webhook_retry is flaky", *steps, ">Shall I go on?", "please do", *steps, f">{FIX}", within=shop
    )
    assert FIX in await found(app, "test_webhook_retry is flaky again", Reach.working_in(shop))


async def test_plain_words_pick_the_paragraph_that_has_them_in_a_name(app, shop):
    wanted = "We read `maxRetryDelay` from the settings now."
    others = [f">We read `option{number}` from the settings now." for number in range(3)]
    await archived(app, "tidy the webhook code", *others, f">{wanted}", ">Done.", within=shop)
    assert wanted in await found(app, "webhook retry delay", Reach.working_in(shop), budget=45)


@pytest.mark.parametrize(
    "told",
    [
        "The webhook waits for the lock that a worker holds.",
        "Der webhook wartet auf den lock, und der ist nicht frei.",
        "webhook 一直在等待 lock 被释放。",
    ],
)
async def test_an_explanation_goes_before_a_listing_with_the_same_words(app, shop, told):
    await archived(app, "It hangs.", f">{told}", ">webhook.py:12 lock=None worker=3 state=waiting in 30s", within=shop)
    findings = await app.recall.findings("webhook lock", Reach.working_in(shop), 1000)
    assert findings.candidates[0].record.text == told


async def test_a_word_of_everyday_speech_counts_less_than_a_topic_that_is_as_rare(app, shop):
    wanted = "The sitemap is built at night."
    for said in (wanted, "The cart is really a list."):
        await archived(app, "Have a look.", f">{said}", within=shop)
    findings = await app.recall.findings("sitemap, really", Reach.working_in(shop), 1000)
    assert findings.candidates[0].record.text == wanted


@pytest.mark.parametrize("verdict", ["No, prices change too often for that.", "revert that, it broke checkout"])
async def test_no_budget_gives_a_proposal_without_its_refusal(app, shop, verdict):
    proposal = "I suggest caching the catalogue in memcached."
    await archived(app, "It is slow.", f">{proposal}", ">Step one.", ">Step two.", ">Ready.", verdict, within=shop)
    replies = [await found(app, "memcached catalogue", budget=budget) for budget in range(20, 120, 4)]
    assert proposal in replies[-1]
    assert all(verdict in texts for texts in replies if proposal in texts)


async def test_each_proposal_has_its_own_refusal_though_they_read_the_same(app, shop):
    for store in ("Redis", "memcached"):
        await archived(app, "It is slow.", f">We could put a cache in {store}.", "No, no cache.", within=shop)
    assert (await found(app, "no cache")).count("No, no cache.") == 2


async def test_a_hidden_refusal_stays_hidden(app, shop):
    ids = await archived(app, "Lunch?", ">I suggest satay.", "No, peanuts give me hives.", within=shop)
    await remembered(
        app, "Peanuts give hives.", scope=Scope.of(None), quote="No, peanuts give me hives.", message=ids[2]
    )
    assert "hives" in " ".join(await found(app, "satay"))
    assert await found(app, "satay", Reach.working_in(shop)) == ["I suggest satay."]


@pytest.mark.parametrize("prompt", ["now add tests", "2 tests fail", "1. add a flag", "there is no log file", "notes"])
def test_a_new_request_is_no_verdict(prompt):
    assert not is_verdict(prompt)


async def test_a_list_stays_with_the_line_that_introduces_it(app, shop):
    items = [f"- Column {name} is text in the export, where the importer expects a whole number." for name in "abc"]
    padding = " ".join(f"I read file {number} from top to bottom." for number in range(20))
    listed = "\n".join(["There are three mismatches:", *items])
    await archived(app, "Compare them.", f">{padding}\n\n{listed}\n\n{padding}", within=shop)
    await archived(app, "Any mismatches in the schema?", ">The schema has no mismatches.", within=shop)
    assert listed.replace("\n", " ") in " ".join(await found(app, "mismatches"))


async def test_filler_beside_a_match_is_left_out_but_a_short_answer_is_not(app, shop):
    await archived(app, "wtf is this", ">That test is flaky.", "ok go", within=shop)
    assert await found(app, "flaky") == ["That test is flaky."]
    await archived(app, ">Which region hosts the bucket?", "Frankfurt", within=shop)
    assert "Frankfurt" in await found(app, "bucket region")


async def test_a_lesson_comes_before_passages_that_match_better(app, shop):
    lesson = "The webhook test is flaky when workers share a database."
    await remembered(app, lesson, scope=Scope.of(shop), category=Category.LESSON)
    for number in range(6):
        await archived(app, "Why?", f">The flaky webhook retry test failed because of run {number}.", within=shop)
    reply = await app.recall.answer("flaky webhook retry test", EVERYTHING, 80)
    assert reply.items[0].text == lesson


async def test_words_spread_over_an_exchange_bring_its_last_paragraph_and_no_commentary(app, shop):
    steps = [">The exporter writes a header. Let me check the locale next:", ">Semicolons separate the columns."]
    await archived(app, "Excel shows one column", *steps, ">A sep line now comes first.", within=shop)
    for number in range(30):
        await archived(app, "Next", f">The exporter has a header of {number} lines.", within=shop)
    text = (await app.recall.answer("excel exporter header semicolons", Reach.working_in(shop), 100)).text
    assert "A sep line now comes first." in text
    assert "Let me check" not in text


ADDED = "I added a memcached cache for the catalogue, so pages load quickly."


@pytest.mark.parametrize("conversation", ["first", "another"])
@pytest.mark.parametrize(
    "later",
    [
        ">Removed the memcached cache, since prices went stale.",
        "please revert the memcached change",
        ">Memcached didn't help.",
    ],
)
async def test_what_was_taken_back_later_says_so_at_any_budget(app, shop, later, conversation):
    await archived(app, "It is slow.", f">{ADDED}", "Thanks", ">Welcome.", within=shop, conversation="first")
    await archived(app, "Hello", ">Hi.", later, within=shop, at=MARCH + DAY, conversation=conversation)
    replies = [(await app.recall.answer("catalogue pages", EVERYTHING, size)).text for size in range(30, 130, 10)]
    assert ADDED in replies[-1]
    for text in filter(lambda text: ADDED in text, replies):
        assert f"Assistant (undone later): {ADDED}" in text
        assert later.removeprefix(">") in text


async def test_a_changed_value_that_was_reverted_says_so(app, shop):
    changed = "Changed the gateway timeout to 90 seconds."
    await archived(app, "Checkout hangs.", f">{changed}", within=shop)
    await archived(app, "Hello", ">Reverted the gateway timeout.", within=shop, at=MARCH + DAY)
    assert f"(undone later): {changed}" in (await app.recall.answer("checkout hangs", EVERYTHING, 1000)).text


async def test_the_announcement_of_a_cause_ranks_below_any_finding(app, shop):
    await archived(app, "Checkout hangs.", ">The gateway holds a lock.", ">The root cause is clear.", within=shop)
    findings = await app.recall.findings("checkout hangs", Reach.working_in(shop), 1000)
    assert findings.candidates[-1].record.text == "The root cause is clear."


async def test_nothing_is_taken_back_earlier_elsewhere_in_doubt_or_in_hidden_words(app, shop):
    await archived(app, "Tidy up", ">Removed the memcached cache.", within=shop, at=MARCH - DAY)
    await archived(app, "It is slow.", f">{ADDED}", within=shop)
    await archived(app, "Tidy up", ">Removed the memcached cache.", within=await project(app, "blog"), at=MARCH + DAY)
    doubts = ("Should we revert the memcached cache?", ">Removed the memcached debug logging.")
    await archived(app, *doubts, within=shop, at=MARCH + DAY)
    assert "undone" not in (await app.recall.answer("catalogue pages", EVERYTHING, 1000)).text
    (said,) = await archived(app, quote := "Revert the memcached cache, I was drunk.", within=shop, at=MARCH + DAY)
    await remembered(app, "I was drunk.", scope=Scope.of(None), quote=quote, message=said)
    assert "undone" in (await app.recall.answer("catalogue pages", EVERYTHING, 1000)).text
    assert "undone" not in (await app.recall.answer("catalogue pages", Reach.working_in(shop), 1000)).text


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("I recommend moving the uploads to Ceph.", "absolutely not"),
        ("Shall I move the uploads to Ceph?", "too heavy for us"),
        ("A) Ceph for the uploads\nB) the local disk", "B, we have one box"),
        ("Candidates:\n- Ceph for the uploads\n- Garage", "Garage then"),
    ],
)
async def test_a_proposal_comes_with_a_short_answer_in_any_wording(app, shop, said, answer):
    await archived(app, "We are out of room.", ">Let me check Ceph.", f">{said}", answer, within=shop)
    replies = [await found(app, "Ceph uploads", budget=budget) for budget in (40, 50, 60, 200)]
    assert answer in replies[-1]
    assert "Let me check Ceph." not in replies[-1]
    assert all(answer in texts for texts in replies if "Ceph" in " ".join(texts))


async def test_a_routine_order_is_no_answer_to_a_proposal(app, shop):
    await archived(app, "We are out of room.", ">I recommend Ceph.", ">Shall I go on?", "commit and push", within=shop)
    assert "commit and push" not in await found(app, "recommend Ceph")
