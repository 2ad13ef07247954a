"""The edges of the visibility rule: how far an echo reaches, and what a search or a title gives away."""

import pytest

from afterword.domain.memories import Category
from afterword.domain.review import Origin
from afterword.domain.scope import PRIVATE, Reach
from afterword.memory.export_markdown import read_pages
from afterword.privacy import suppressions
from afterword.privacy.causes import Cause
from afterword.privacy.visibility import visibility_for
from afterword.store import ledger
from afterword.store.database import connected
from tests.support.recalling import archived, found, project, proposed, remembered, shown, use_model


@pytest.fixture
async def shop(app):
    return await project(app, "shop")


async def rejected(app, text, message, **fields):
    async with app.database.transaction() as tx:
        change = await proposed(tx, text, state="rejected", message=message)
        await tx.run("UPDATE evidence SET conversation = 'one' WHERE change_id = ?", (change,))
        if fields:
            await tx.update("changes", change, fields)


@pytest.mark.parametrize(
    ("said", "category", "elsewhere"),
    [
        ("origin/main", Category.FACT, "Rebase on origin/main."),
        ("Always run the linter.", Category.PREFERENCE, "I will run the linter."),
        ("We use pnpm.", Category.CONVENTION, "Use pnpm to add it."),
    ],
)
async def test_what_is_not_about_the_person_hides_only_its_own_words(app, shop, said, category, elsewhere):
    message, _ = await archived(app, said, f">{elsewhere}", within=shop, conversation="one")
    await rejected(app, said, message, category=category)
    assert await shown(app) == [elsewhere]


async def test_one_telling_word_is_an_echo_in_the_reply_and_where_it_is_said_of_the_person(app, shop):
    said = "I keep three ferrets."
    reply = ">Ferrets are lively. Three tests fail."
    later = ">Your ferrets need a sitter. The ferrets table is empty."
    message, *_ = await archived(app, said, reply, "Go on.", later, within=shop, conversation="one")
    await rejected(app, said, message)
    assert await shown(app) == ["Three tests fail.", "Go on.", "The ferrets table is empty."]


async def test_an_echo_of_a_private_memorys_quote_is_hidden(app, shop):
    quote = "I have surgery next Friday."
    said, _ = await archived(app, quote, ">Good luck with the surgery next Friday! The build passes.", within=shop)
    await remembered(app, "Has surgery on 6 March 2026.", scope=PRIVATE, quote=quote, message=said)
    assert await shown(app) == ["The build passes."]


@pytest.mark.parametrize("by_meaning", [False, True])
async def test_a_search_does_not_find_a_passage_by_its_hidden_sentence(app, shop, by_meaning):
    await archived(app, "I have epilepsy. Rename the footer.", within=shop)
    await remembered(app, "Has epilepsy.", scope=PRIVATE)
    if by_meaning:
        await use_model(app)
    assert await found(app, "epilepsy", Reach.working_in(shop)) == []
    assert await found(app, "footer", Reach.working_in(shop)) == ["Rename the footer."]


async def test_an_edited_rule_hides_its_old_wording_and_not_each_use_of_a_word(app, shop):
    await archived(app, "Always install with npm.", ">The npm registry is down.", within=shop)
    memory = await remembered(app, "Always install with npm.", category=Category.CONVENTION)
    await app.manual_edits.edit(memory, Origin.SCRIPT, text="Always install with pnpm.")
    assert await shown(app) == ["The npm registry is down."]


async def test_a_name_that_was_edited_out_is_hidden_by_itself(app, shop):
    await archived(app, ">The parcel goes to 9 Mill Road. Mill Road is shut. York has a depot.", within=shop)
    memory = await remembered(app, "I live at 9 Mill Road in York.")
    await app.manual_edits.edit(memory, Origin.SCRIPT, text="I live in York.")
    assert await shown(app) == ["York has a depot."]


async def test_a_title_goes_with_what_is_hidden_of_the_person(app, shop):
    said = "I keep three ferrets."
    message, _ = await archived(app, said, "Fix the footer.", within=shop, conversation="one")
    async with app.database.transaction() as tx:
        await tx.run("UPDATE conversations SET title = 'Pets and a footer'")

    async def pages():
        source = await read_pages(app.database, Reach(every_project=True))
        return str([(path, await source.text_of(page)) for path, page in source.pages()]).lower()

    assert "pets" in await pages()
    await rejected(app, said, message)
    assert "pets" not in await pages()
    assert "fix the footer" in await pages()


async def test_a_suppression_holds_only_while_its_change_waits(app, shop):
    (message,) = await archived(app, "Fix the footer.", within=shop)
    async with app.database.transaction() as tx:
        change = await proposed(tx, "forget it", kind="forget")
        await suppressions.hide_sentences(tx, Cause.REQUEST, [(message, "")], change_id=change)
    assert await shown(app) == []
    async with app.database.transaction() as tx:
        await tx.update("changes", change, {"state": "rejected"})
    assert await shown(app) == ["Fix the footer."]


async def test_a_ledger_write_leaves_the_causes_cached_and_any_other_write_does_not(app, shop):
    (message,) = await archived(app, "Mend the fence. Paint the gate.", within=shop)
    statements = []
    await visibility_for(app.database, Reach())
    await app.database.connection.set_trace_callback(statements.append)

    async def is_read_again():
        async with app.database.transaction(bookkeeping=True) as tx:
            await ledger.hear(tx, "agent", "one", len(statements))
        statements.clear()
        await visibility_for(app.database, Reach())
        return any("FROM suppressions" in statement for statement in statements)

    assert [await is_read_again(), await is_read_again()] == [False, False]
    async with connected(app.home.database) as other:
        for database, sentence in ((app.database, "Mend the fence."), (other, "Paint the gate.")):
            async with database.transaction() as tx:
                await suppressions.hide_sentences(tx, Cause.BY_HAND, [(message, sentence)])
            assert await is_read_again()
