"""What the outbox writes."""

import json
import math
from datetime import date

import pytest

from afterword.accounts.page_text import FULL_LENGTH
from afterword.accounts.subjects import Subject
from afterword.domain.errors import NotFoundError
from afterword.domain.review import Origin
from afterword.domain.scope import PRIVATE
from tests.support.accounts import (
    choose,
    connect,
    files_holding,
    forget,
    keep,
    problems,
    project_scope,
    shown,
    synced,
    without_line,
)
from tests.support.context_use.server import answer, drop
from tests.support.talk import approve_all, learn, turn

ANA = {"subject": "Ana", "subject_kind": "person"}


def many(count, start=0):
    return [f"Shelf {number} holds the jars that were filled in week {number}." for number in range(start, count)]


async def test_a_page_has_a_subject_its_dates_and_its_entity(app, either_server):
    await connect(app, either_server)
    await keep(app, "Ana is a vet.", **ANA)
    await keep(app, "Visits in May.", **ANA, said="2026-03-02", starts_on=date(2026, 5, 1), ends_on=date(2026, 5, 3))
    await keep(app, "Lives in Porto.", said=None)
    await synced(app)

    page = either_server.pages["ana"]
    assert shown(page.markdown) == (
        "# Ana\n\nNotes on [Ana](context-use://entity/ana), where “I” is the account’s owner, kept by Afterword.\n\n"
        "- Ana is a vet. (said 2026-03-01)\n"
        "- Ana: Visits in May. (said 2026-03-02; from 2026-05-01 to 2026-05-03)\n"
    )
    assert page.fields["temporalCoverage"] == "2026-05-01/2026-05-03"
    assert either_server.knowledge.items["context-use://entity/ana"].fields["entityType"] == "person"
    assert either_server.pages["home"].fields["temporalCoverage"] is None
    assert either_server.events.index("search_hypermedia") < either_server.events.index(either_server.writes[0])


async def test_only_approved_statements_leave_and_never_their_conversation(app, server):
    await connect(app, server)
    await learn(app, turn("The printer jammed twice today. I am allergic to peanuts."))
    await synced(app)
    assert server.writes == []

    await approve_all(app)
    await synced(app)
    assert "peanuts" in server.text
    assert not any(b"printer" in body for body in server.received)


async def test_only_the_chosen_scopes_are_shared(app, server, tmp_path):
    shop, blog = [await project_scope(app, tmp_path / name) for name in ("shop", "blog")]
    await keep(app, "Lives in Porto.")
    await keep(app, "Sees a therapist.", scope=PRIVATE)
    await keep(app, "Uses pnpm.", scope=shop, topic="Tools")
    await keep(app, "Uses Hugo.", scope=blog, topic="Tools")
    await connect(app, server, share="none")

    for share, projects, expected in [
        ("none", [], []),
        ("none", [shop.project], ["pnpm"]),
        ("all", [], ["Porto", "pnpm", "Hugo"]),
        ("personal", [blog.project], ["Porto", "Hugo"]),
        ("none", [], []),
    ]:
        await choose(app, share, projects=projects)
        await synced(app)
        assert [word for word in ("Porto", "pnpm", "Hugo") if word in server.text] == expected
    assert server.pages == {}
    assert not any(b"therapist" in body for body in server.received)


async def test_replacing_confirming_editing_and_hiding_rewrite_the_page(app, server):
    await connect(app, server)
    await keep(app, "Lives in Porto.", slots=("home",))
    balcony = await keep(app, "Has a balcony.")
    await synced(app)
    page = server.pages["home"]

    lisbon = await keep(app, "Lives in Lisbon.", slots=("home",), said="2026-04-01")
    await keep(app, "Has a balcony.", said="2026-04-02")
    await synced(app)
    assert shown(page.markdown).endswith(
        "\n\n- Lives in Lisbon. (said 2026-04-01)\n- Has a balcony. (said 2026-04-02)\n"
    )

    await app.manual_edits.edit(balcony, Origin.SCRIPT, text="Has a terrace.")
    await app.manual_edits.edit(lisbon, Origin.SCRIPT, scope=PRIVATE)
    await synced(app)
    assert [word for word in ("Porto", "Lisbon", "balcony", "terrace") if word in page.markdown] == ["terrace"]
    assert len(page.revisions) == 3


async def test_forgetting_archives_what_only_that_memory_used(app, server):
    await connect(app, server)
    vet = await keep(app, "Zoraida is a vet.", subject="Zoraida", subject_kind="person")
    cello = await keep(app, "Zoraida plays the cello.", subject="Zoraida", subject_kind="person")
    await synced(app)
    page, entity = (server.knowledge.items[f"context-use://{kind}/zoraida"] for kind in ("page", "entity"))

    await forget(app, vet)
    await synced(app)
    assert ("vet" in page.markdown, page.archived, entity.archived) == (False, False, False)
    await forget(app, cello)
    await synced(app)
    assert ("cello" in page.markdown, page.archived, entity.archived) == (False, True, True)
    assert "Zoraida" not in page.markdown
    assert not files_holding(app.home.root, "cello", "oraida")

    await keep(app, "Zoraida moved away.", subject="Zoraida", subject_kind="person")
    await synced(app)
    assert [page.name for page in server.pages.values()] == ["Forgotten notes", "Zoraida"]


async def test_the_owners_page_and_entity_are_used_and_left_as_they_were(app, server):
    original = "# Ana\n\nMy sister. *Call her on Sundays.*\n"
    page = server.owner_writes(original, allowDuplicate=True, temporalCoverage="1990/..")
    entity = server.knowledge.create_entity({"name": "ana", "description": "Sister", "allowDuplicate": True})["address"]
    await connect(app, server)
    memory = await keep(app, "Ana visits.", **ANA, starts_on=date(2026, 5, 1))
    await synced(app)
    assert page.markdown.startswith(original)
    assert (page.links, page.fields["temporalCoverage"]) == ([entity], "1990/..")

    await forget(app, memory)
    await synced(app)
    assert page.markdown == original
    assert (list(server.pages)[1:], "create_entity" in server.writes) == (["forgotten-notes"], False)


async def test_an_edit_that_races_with_ours_is_merged(app, either_server):
    await connect(app, either_server)
    await keep(app, "Lives in Porto.")
    await synced(app)
    page = either_server.pages["home"]
    either_server.before("update_knowledge_page", lambda: either_server.owner_edits(page, page.markdown + "\nMine.\n"))
    await keep(app, "Has a balcony.")
    await synced(app)
    assert shown(page.markdown).endswith("Porto. (said 2026-03-01)\n- Has a balcony. (said 2026-03-01)\n\nMine.\n")


async def test_lines_that_the_owner_edited_or_deleted_stay_so_until_they_are_forgotten(app, server):
    await connect(app, server)
    ids = [await keep(app, text) for text in ("Lives in Porto.", "Has a balcony.", "Keeps bees.")]
    await synced(app)
    page = server.pages["home"]
    edited = without_line(page.markdown, "balcony").replace("Porto. (said 2026-03-01)", "Porto, by the river")
    server.owner_edits(page, edited.replace("- Keeps bees.", "* Keeps **bees**\\.").replace("\n", "\r\n"))
    await keep(app, "Lives in Porto.", said="2026-04-01")
    assert (await synced(app)).pages_written == 0

    await forget(app, *ids)
    await synced(app)
    assert [word for word in ("Porto", "balcony", "bees") if word in page.markdown] == []
    assert not files_holding(app.home.root, "Porto")


@pytest.mark.parametrize("edited", ["- I live in Porto, by the river", "- I live in Porto now. (said 2026-03-01)"])
async def test_a_line_that_lost_its_tag_to_an_edit_goes_when_it_is_forgotten(app, server, edited):
    await connect(app, server)
    memory = await keep(app, "I live in Porto.")
    await synced(app)
    page = server.pages["home"]
    server.owner_edits(page, f"{without_line(page.markdown, 'Porto')}{edited}\n- Trams are slow in Porto.\n")
    await synced(app)
    await forget(app, memory)
    await synced(app)
    assert ("live in" in page.markdown, "Trams are slow" in page.markdown) == (False, True)
    assert not files_holding(app.home.root, "live in Porto")


async def test_a_page_that_the_owner_archived_comes_back_only_if_shared_anew(app, server):
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    await synced(app)
    server.pages["home"].archived = True
    await keep(app, "Has a balcony.")
    await synced(app)
    assert ("Porto" in server.text, "balcony" in server.text) == (False, True)

    for share in ("none", "all"):
        await choose(app, share)
        await synced(app)
    assert "Porto" in server.text


async def test_an_emptied_page_that_the_owner_links_to_stays_and_is_not_tried_again(app, server):
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    await synced(app)
    server.owner_writes("# Places\n\nSee [home](context-use://page/home).\n")
    await choose(app, "none")
    await synced(app)
    await synced(app)
    assert "Porto" not in server.pages["home"].markdown
    assert server.writes.count("archive_knowledge_page") == 1


async def test_an_entity_that_was_archived_meanwhile_is_made_again(app, server):
    await connect(app, server)
    await keep(app, "Ana is a vet.", **ANA)
    server.after("create_entity", lambda: setattr(server.knowledge.active("entity")[0], "archived", True))
    await synced(app)
    assert server.pages["ana"].links == [server.knowledge.active("entity")[0].address]


async def test_the_pages_of_one_busy_day_have_different_titles(app, server):
    await connect(app, server)
    await keep(app, *many(100), said="2026-04-01")
    await synced(app)
    titles = [page.name for page in server.pages.values()]
    assert len(set(titles)) == len(titles)
    assert {"Home", "Home, from 2026-04-01", "Home, from 2026-04-01 (2)"} <= set(titles)
    assert all(Subject("Home").could_be(title) for title in titles)


async def test_a_subject_that_outgrows_its_page_is_divided_by_section_and_nothing_moves(app, server):
    await connect(app, server)
    first = await keep(app, "The tests are slow.")
    await synced(app)
    await keep(app, *many(40), said="2026-04-01")
    await keep(app, *[f"Migration {number} locks a table." for number in range(5)], "One test is flaky.")
    await synced(app)
    await keep(app, "The database is backed up at night.", "A fixture cleans the test folder.")
    await synced(app)
    pages = {page.name: page for page in server.pages.values()}
    assert sorted(pages) == ["Home", "Home, from 2026-04-01", "Home: Data", "Home: Testing"]
    assert ("backed up" in pages["Home: Data"].markdown, "fixture" in pages["Home: Testing"].markdown) == (True, True)
    assert all(len(page.markdown) <= FULL_LENGTH for page in pages.values())

    before = [len(page.revisions) for page in pages.values()]
    await forget(app, first)
    await synced(app)
    assert [len(page.revisions) for page in pages.values()] == [before[0] + 1, *before[1:]]


async def test_subjects_whose_addresses_clash_keep_their_own_pages(app, server):
    await connect(app, server)
    subjects = ["会議 2026", "旅行 2026", "C++", "C#", "[x](context-use://page/y) <b>", "😀" * 200, "!!!"]
    for subject in subjects:
        await keep(app, "It matters.", subject=subject, subject_kind="organization")
    await synced(app)
    await keep(app, "It still matters.", subject="旅行 2026")
    await synced(app)
    assert len(server.pages) == len(server.knowledge.active("entity")) == len(subjects)


async def test_a_changed_guide_is_read_again(app, either_server):
    await connect(app, either_server)
    await keep(app, "Lives in Porto.")
    await keep(app, "Ana is a vet.", **ANA)
    either_server.after("create_knowledge_page", lambda: setattr(either_server.knowledge, "guide", "Upgraded."))
    await synced(app)
    assert either_server.events.count("read_hypermedia_curation_guide") == len(either_server.pages) == 2


@pytest.mark.parametrize(
    ("either_server", "when", "taken"),
    [("earlier", "after", False), ("later", "after", True), ("later", "before", False), ("earlier", "before", True)],
    indirect=["either_server"],
)
async def test_a_lost_reply_at_any_write_doubles_and_leaves_nothing(app, either_server, when, taken):
    server = either_server
    if taken:
        server.owner_writes("# Ana\n\nOld.")
        server.knowledge.create_entity({"name": "Ana", "description": "Old"})
        for item in server.knowledge.items.values():
            item.archived = True

    async def sync_through(*tools):
        for tool in tools:
            getattr(server, when)(tool, *[lambda: None] * (taken and tool.startswith("create")), drop)
        for _ in tools:
            assert (await app.accounts.sync()).errors
        await synced(app)

    await connect(app, server)
    vet = await keep(app, "Ana is a vet.", **ANA)
    await sync_through("create_entity", "create_knowledge_page")
    cello = await keep(app, "Ana plays the cello.", **ANA)
    await sync_through("update_knowledge_page")
    assert (len(server.pages), len(server.knowledge.active("entity"))) == (1, 1)
    assert (server.text.count("vet"), server.text.count("cello")) == (1, 1)

    await forget(app, vet, cello)
    await sync_through("update_knowledge_page", "archive_knowledge_page", "archive_entity")
    assert [item.name for item in server.knowledge.items.values() if not item.archived] == ["Forgotten notes"]


@pytest.mark.parametrize("tool", ["create_entity", "create_knowledge_page"])
async def test_what_is_forgotten_after_a_lost_reply_is_still_taken_back(app, server, tool):
    await connect(app, server)
    memory = await keep(app, "Ana is a vet.", **ANA)
    server.after(tool, drop)
    await app.accounts.sync()
    await forget(app, memory)
    await synced(app)
    assert {item.name for item in server.knowledge.items.values() if not item.archived} <= {"Forgotten notes"}


async def test_a_page_that_the_server_fails_on_does_not_hold_up_the_others(app, server):
    await connect(app, server)
    for topic in ("Food", "Home", "Work"):
        await keep(app, f"Has views on {topic}.", topic=topic)
    real = server.call
    faults = {"Food": "Something broke", "Home": "Input validation error: markdown"}

    def call(tool, given):
        fault = next((text for topic, text in faults.items() if topic in given.get("markdown", "")), None)
        return {"isError": True, "content": [{"type": "text", "text": fault}]} if fault else real(tool, given)

    server.call = call
    assert ((await app.accounts.sync()).waiting, list(server.pages)) == (2, ["work"])
    del faults["Food"]
    await app.accounts.sync()
    assert await problems(app) == ["account:refused"]
    faults.clear()
    await synced(app)
    assert (await problems(app), len(server.pages)) == ([], 3)


async def test_a_strange_reply_is_a_passing_failure(app, server):
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    page = answer(200, b"<html>", content_type="text/html")
    for reply in (answer(500), page, answer(200, {"id": 1}), answer(302, location="/")):
        server.before("create_knowledge_page", reply)
        assert "cannot be reached" in (await app.accounts.sync()).errors[0].title
    await synced(app)


async def test_a_published_page_is_changed_only_with_consent(app, server):
    await connect(app, server)
    porto = await keep(app, "Lives in Porto.")
    await synced(app)
    page = server.pages["home"]
    page.published = True
    await synced(app)
    with pytest.raises(NotFoundError):
        await app.accounts.answer("home", Origin.SCRIPT, allow=True)

    await keep(app, "Has a balcony.")
    assert (await app.accounts.sync()).waiting == 1
    assert (len(page.revisions), await problems(app)) == (1, ["account:published"])
    await app.accounts.answer("home", Origin.SCRIPT, allow=True)
    await synced(app)
    assert ("balcony" in page.markdown, await problems(app)) == (True, [])

    await forget(app, porto)
    await keep(app, "Keeps bees.")
    await app.accounts.sync()
    assert (await app.accounts.state()).asking == ("home",)
    await app.accounts.answer("home", Origin.SCRIPT, allow=False)
    await synced(app)
    assert (len(page.revisions), "bees" in server.pages["home-from-2026-03-01"].markdown) == (2, True)

    page.published = False
    await synced(app)
    assert "Porto" not in server.text


async def test_a_published_entity_is_archived_once_it_is_withdrawn(app, server):
    await connect(app, server)
    memory = await keep(app, "Ana is a vet.", **ANA)
    await synced(app)
    (entity,) = server.knowledge.active("entity")
    entity.published = True
    await forget(app, memory)
    await synced(app)
    assert (await app.accounts.state()).held == 1
    entity.published = False
    await synced(app)
    assert entity.archived


async def test_a_thousand_memories_cost_requests_by_the_page(app, server):
    await connect(app, server)
    texts = [f"Shelf {number}." for number in range(1000)]
    await keep(app, texts.pop())
    async with app.database.transaction() as tx:  # in one go, for speed
        await tx.run(
            """INSERT INTO memories (id, key, text, topic, subject, slots, category, scope, said_at, kept_at)
               SELECT printf('m%09d', j.key), value, value, 'Cellar ' || (j.key % 10), '', '[]',
                      category, scope, said_at, kept_at
               FROM memories, json_each(?) j""",
            (json.dumps(texts),),
        )
    await synced(app)
    assert server.text.count("- Shelf") == 1000
    assert len(server.pages) <= 31
    assert len(server.events) <= 2 * len(server.pages) + 10

    server.events.clear()
    await synced(app)
    assert server.events == ["list_knowledge_pages"] * math.ceil(len(server.pages) / 50)
