from dataclasses import replace
from datetime import date

import pytest

from afterword.conversations.typeahead import find_memories
from afterword.domain.errors import UsageError
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.review import Origin
from afterword.domain.scope import EVERYTHING, PERSONAL, PRIVATE, Reach, Scope
from afterword.domain.time import DAY, now
from afterword.store import archive, memories
from afterword.text.scripts import spelled
from afterword.text.sentences import sentences
from tests.support.recalling import MARCH, archived, found, project, proposed, remembered


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("我对花生过敏", "花生"),
        ("我养了一只猫", "猫"),
        ("来月は東京に行きます", "東京の予定は？"),
        ("땅콩을 못 먹어요", "땅콩"),
        ("ฉันแพ้ถั่วลิสง", "ถั่ว"),
        ("मुझे किताब पसंद है", "किताब"),
        ("Я живу в Москве", "москве"),
        ("Meet at the café in São Paulo", "cafe sao"),
        ("Я живу в Москве", "Москва"),
        ("Аллергия на орехи", "орех"),
        ("Ёлка стоит дома", "елка"),
        ("أعيش في القاهرة", "قاهرة"),
        ("أعيش في القاهرة", "اعيش"),
        ("أُحِبُّ القَهْوَةَ", "القهوة"),
        ("אני גר בִּירוּשָׁלַיִם", "ירושלים"),
        ("Ζω στην Αθήνα", "ΑΘΗΝΑ"),
        ("Mieszkam w Łodzi", "lodzi"),
        ("Back from Tromso", "Tromsø"),
        ("ﾗｰﾒﾝが好き", "ﾗｰﾒﾝ"),
        ("น้ำ", "น้ำ"),
        ("我住在北京。天气不错。", "北京"),
        ("Send the resume", "résumé"),
        ("Die Straße ist gesperrt", "strasse"),
        ("Rename it to snake_case", "snake_case"),
        ("It is written in C++17", "c++"),
        ("The tool is in C#", "C#"),
        ("Released as v1.2", "v1.2"),
        ("I bought a kayak", "what did I buy?"),
        ("I am allergic", "allergy"),
        ("❤️climbing", "climbing"),
        ("Tickets for The Who", "the who"),
        ("Do NOT stand near", 'NOT "stand NEAR( * ^ text:'),
    ],
)
async def test_keywords_work_in_any_script_and_for_identifiers(app, said, query):
    for other in ("Plan C is version v1 of 2", "花很好，学生很多", said):
        await archived(app, other)
    await remembered(app, f"{said} (noted)")
    assert sorted(await found(app, query)) == [said, f"{said} (noted)"]


@pytest.mark.parametrize(
    "query", ["", "  ", '"', "*", "()", "\x00", "\ud800", "zebra", "personal", "private", "\u0301"]
)
async def test_nothing_found_is_an_empty_reply(app, query):
    await archived(app, "Water the ferns.")
    reply = await app.recall.answer(query, EVERYTHING, 1000)
    assert (reply.text, reply.tokens, reply.items) == ("", 0, ())


async def test_the_index_and_the_query_spell_every_letter_alike(app):
    letters = [letter for letter in map(chr, range(0xC0, 0x700)) if spelled(letter) != letter]
    await archived(app, *(f"qx{number}{letter}z" for number, letter in enumerate(letters)))
    for number, letter in enumerate(letters):
        assert f"qx{number}{letter}z" in await found(app, f"qx{number}{spelled(letter)}z"), letter


@pytest.mark.parametrize(("said", "query"), [("Ingrid is a vet.", "ingress"), ("Close the account.", "access")])
async def test_a_word_does_not_find_others_that_merely_begin_like_it(app, said, query):
    await remembered(app, said)
    assert await found(app, query) == []
    assert not (await app.recall.relevant(query, Reach(), 500)).items


async def test_a_word_shared_by_chance_does_not_fill_the_budget(app):
    for number in range(12):
        await archived(app, f"Configure printer {number}.")
    assert len(await found(app, "how do I configure kubernetes ingress?")) == 3
    assert len(await found(app, "how do I configure a printer?")) == 12


async def test_a_long_query_is_refused_by_its_limit(app):
    await archived(app, "Water the ferns.")
    longest = " ".join(f"word{number}" for number in range(2000))[:9994] + " ferns"
    assert await found(app, longest) == ["Water the ferns."]
    with pytest.raises(UsageError, match="10,000"):
        await found(app, longest + "!")


async def test_each_reach_gets_its_own_scopes(app):
    garden, shop = await project(app, "garden"), await project(app, "shop")
    for scope in (PERSONAL, PRIVATE, Scope.of(garden), Scope.of(shop)):
        await remembered(app, f"fern memory {scope.label}", scope=scope)
    for within in (garden, shop, None):
        await archived(app, f"fern said {Scope.of(within).label}", within=within)
    agent = Reach.working_in(garden)
    for query in ("fern", "1 March 2026"):
        assert len(await found(app, query)) == 7
        assert set(await found(app, query, agent)) == {"fern memory Personal", "fern memory garden", "fern said garden"}
        assert await found(app, query, replace(agent, archive=False, personal=False)) == ["fern memory garden"]
        assert await found(app, query, Reach(personal=False)) == []


async def test_a_private_sentence_is_no_neighbour(app):
    garden = await project(app, "garden")
    ids = await archived(app, "Which fern suits shade?", "I have epilepsy.", ">Try a lady fern.", within=garden)
    await remembered(app, "Has epilepsy.", scope=PRIVATE, quote="I have epilepsy.", message=ids[1])
    assert "I have epilepsy." in await found(app, "fern shade")
    assert await found(app, "fern shade", Reach.working_in(garden)) == ["Which fern suits shade?", "Try a lady fern."]


async def test_other_projects_do_not_crowd_out_a_small_one(app):
    small, large = await project(app, "small"), await project(app, "large")
    await archived(app, "The deploy needs a token, and takes a good while on slow days.", within=small)
    await archived(app, *(f"deploy script {number}" for number in range(2500)), within=large)
    assert len(await found(app, "deploy script", Reach.working_in(small))) == 1


async def test_a_withheld_memory_and_its_passages_are_for_the_person_alone(app):
    garden = await project(app, "garden")
    ids = await archived(app, "My locker code is 4471.", ">Noted: your locker code is 4471.", within=garden)
    await archived(app, "Paint the locker.", within=garden)
    await remembered(app, "Locker code is 1111.", at=MARCH - DAY, slots=("code",))
    memory = await remembered(app, "Locker code is 4471.", message=ids[0], slots=("code",))
    async with app.database.transaction() as tx:
        await proposed(tx, "forget it", kind="forget", target=memory)
    assert await found(app, "locker code", Reach.working_in(garden)) == ["Paint the locker."]
    assert not (await app.recall.relevant("locker code", Reach(), 500)).items
    assert "Locker code is 4471." in await found(app, "locker code")


async def test_what_was_replaced_is_marked_and_brings_its_successor(app):
    ids = await archived(app, "I live in Lisbon. Any good bakeries?", ">Since you live in Lisbon, try Gleba.")
    await remembered(app, "Lives in Lisbon.", quote="I live in Lisbon.", message=ids[0], slots=("home",))
    await remembered(app, "Moved to Porto.", at=MARCH + DAY, slots=("home",))
    reply = await app.recall.answer("Lisbon", EVERYTHING, 1000)
    assert [item.text for item in reply.items if not item.earlier] == ["Moved to Porto."]
    assert reply.items[0].text == "Moved to Porto."
    assert ["(earlier)" in line for line in reply.text.splitlines() if "Lisbon" in line] == [True] * 3
    assert not (await app.recall.relevant("Lisbon", Reach(), 500)).items


async def test_what_another_conversation_repeated_while_it_was_so_is_marked(app):
    await remembered(app, "Lives in Lisbon.", slots=("home",))
    await archived(app, ">As you live in Lisbon, take the tram.", at=MARCH + DAY)
    await archived(app, "I live in Lisbon.", at=MARCH + DAY, speaker="Ana")
    await remembered(app, "Moved to Porto.", at=MARCH + 2 * DAY, slots=("home",))
    await archived(app, ">You no longer live in Lisbon.", at=MARCH + 3 * DAY)
    reply = await app.recall.answer("Lisbon", EVERYTHING, 1000)
    assert {item.text: item.earlier for item in reply.items if item.passage_id} == {
        "As you live in Lisbon, take the tram.": True,
        "I live in Lisbon.": False,
        "You no longer live in Lisbon.": False,
    }


async def test_an_echo_of_the_quote_is_marked_and_withheld_like_one_of_the_memory(app):
    garden, quote, echo = await project(app, "garden"), "I fly to Tokyo next Friday.", "Enjoy Tokyo next Friday!"
    said, _ = await archived(app, quote, f">{echo}", within=garden)
    memory = await remembered(app, "Flies to Tokyo on 6 March.", quote=quote, message=said, ends_on=date(2021, 3, 6))
    reply = await app.recall.answer("Tokyo", EVERYTHING, 1000)
    assert [item.earlier for item in reply.items if item.text == echo] == [True]
    async with app.database.transaction() as tx:
        await proposed(tx, "forget it", kind="forget", target=memory)
    assert await found(app, "Tokyo", Reach.working_in(garden)) == []


async def test_a_sentence_that_was_read_twice_is_not_earlier_but_one_that_was_edited_is(app):
    (said,) = await archived(app, "My sister lives in Oslo, see the map. Book a train.")
    await remembered(app, "Sister lives in Oslo, see the map.", quote="lives in Oslo, see", message=said, slots=("x",))
    memory = await remembered(app, "Sister lives in Oslo.", quote="lives in Oslo", message=said, slots=("x",))
    assert not (await app.recall.answer("train", EVERYTHING, 1000)).items[0].earlier
    async with app.database.transaction() as tx:
        evidence = Evidence(EvidenceKind.SAID, "Sister lives in Bergen.", None)
        await memories.reword(tx, await app.memories.get(memory), Statement(evidence.quote), evidence)
    assert (await app.recall.answer("train", EVERYTHING, 1000)).items[0].earlier


async def test_a_plan_is_found_by_its_dates_and_marked_once_they_have_passed(app):
    await remembered(app, "Visits Kyoto.", at=0, starts_on=date(2021, 4, 3), ends_on=date(2021, 4, 12))
    await remembered(app, "Visits Oslo.", at=0, starts_on=date(2099, 4, 3), ends_on=date(2099, 4, 12))
    (past,) = (await app.recall.answer("where was I on 5 April 2021", EVERYTHING, 1000)).items
    (coming,) = (await app.recall.answer("Oslo", EVERYTHING, 1000)).items
    assert (past.text, past.earlier, coming.earlier) == ("Visits Kyoto.", True, False)


async def test_what_repeated_a_plan_before_its_end_is_earlier_and_what_came_after_is_not(app):
    await remembered(app, "Stays in Kyoto.", ends_on=date(2026, 3, 5))
    await archived(app, "I stay in Kyoto with Aiko.")
    await archived(app, "I stay in Kyoto for good.", at=MARCH + 9 * DAY)
    items = (await app.recall.answer("Kyoto", EVERYTHING, 1000)).items
    said = {item.text: item.earlier for item in items if item.passage_id}
    assert said == {"I stay in Kyoto with Aiko.": True, "I stay in Kyoto for good.": False}


async def test_a_memory_and_its_mere_repetition_are_paid_for_once(app):
    quote = "I'm allergic to hazelnuts."
    ids = await archived(app, quote, ">Sure, you are allergic to hazelnuts.")
    memory = await remembered(app, "Allergic to hazelnuts.", quote=quote, message=ids[0])
    reply = await app.recall.answer("allergic", EVERYTHING, 1000)
    assert [(item.memory_id, item.quote) for item in reply.items] == [(memory, quote)]
    assert f"[{memory}] 2026-03-01: Allergic to hazelnuts." in reply.text


async def test_a_document_names_its_origin(app):
    async with app.database.transaction() as tx:
        page = {"origin": "notes.example", "title": "Garden", "scope": PERSONAL, "said_at": MARCH}
        await archive.put_document(tx, "page:1", text="Ferns like shade.", **page)
    reply = await app.recall.answer("ferns", Reach(), 1000)
    assert '# 2026-03-01, page "Garden" from "notes.example"\nPage: Ferns like shade.' in reply.text


async def test_the_days_and_the_speaker_that_a_question_names_come_first(app):
    await archived(app, "I cooked risotto.", at=now() - 14 * DAY, speaker="Ana")
    await archived(app, "I cooked paella.", at=now() - 90 * DAY, speaker="Ben Okri")
    await archived(app, "I cooked ramen, Ben.", at=now(), speaker="Ana")
    assert (await found(app, "what was cooked two weeks ago?"))[0] == "I cooked risotto."
    await archived(app, "I moved two weeks ago.", at=now() - 300 * DAY)
    assert (await found(app, "two weeks ago"))[0] == "I cooked risotto."
    assert "I moved two weeks ago." not in await found(app, "what was cooked two weeks ago?")
    assert (await found(app, "what did Ben cook?"))[0] == "I cooked paella."


async def test_an_answer_comes_with_its_question_even_from_another_job(app):
    await archived(app, "Which port does the proxy use?", conversation="one")
    await archived(app, "Elsewhere.")
    await archived(app, ">It is 8443.", conversation="one")
    assert await found(app, "proxy port") == ["Which port does the proxy use?", "It is 8443."]


async def test_a_question_about_an_assistants_answer_gets_more_of_it(app):
    tips = " ".join(f"Tip {number} is to keep the soil of a fern moist." for number in range(30))
    await archived(app, "Any advice on soil?", f">{tips}")
    plain, asked = [max(map(len, await found(app, f"{start} fern soil"))) for start in ("", "what did you say about")]
    assert plain < asked / 1.5 < len(tips)


async def test_copies_give_way_but_a_changed_number_is_no_copy(app):
    for text in ["Restart the queue worker on host 7 when it hangs."] * 3 + [
        "Restart the queue worker on host 8 when it hangs."
    ]:
        await archived(app, text)
    assert len(await found(app, "queue worker")) == 2


async def test_every_budget_is_kept_and_cuts_fall_between_sentences(app):
    text = " ".join(f"Sätze number {n} is about {'ferns' if n == 20 else 'other plants'}." for n in range(40))
    await archived(app, text)
    sizes = set()
    for budget in range(0, 260, 3):
        reply = await app.recall.answer("ferns", EVERYTHING, budget)
        assert len(reply.text.encode()) <= 4 * reply.tokens <= 4 * budget
        for item in reply.items:
            assert "ferns" in item.text
            assert set(sentences(item.text.replace(" … ", " "))) <= set(sentences(text))
        sizes.add(reply.tokens)
    assert len(sizes) > 5


async def test_skipped_items_stay_out_until_their_text_changes(app):
    memory = await remembered(app, "Likes ferns.")
    await archived(app, "The ferns died.")
    keys = {item.key for item in (await app.recall.answer("ferns", EVERYTHING, 1000)).items}
    assert not (await app.recall.answer("ferns", EVERYTHING, 1000, skip=keys)).items
    async with app.database.transaction() as tx:
        await tx.update("memories", memory, {"text": "Likes ferns!"})
    assert len((await app.recall.answer("ferns", EVERYTHING, 1000, skip=keys)).items) == 1


async def test_recall_goes_on_while_paused_and_while_another_writes(app):
    await remembered(app, "Likes ferns.")
    await app.pauses.pause(Origin.SCRIPT, private=False)
    async with app.database.transaction():
        assert await found(app, "ferns") == ["Likes ferns."]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("npm install lodash", ["Use pnpm, not npm."]),
        ("log line\n" * 5000 + "is hazelnut praline all right?", ["Allergic to hazelnuts."]),
        ("add live reload to the dev server", []),
        ("fix the failing test and use a fixture", []),
    ],
    ids=range(4),
)
async def test_a_hook_hears_only_what_clearly_bears_on_the_prompt(app, prompt, expected):
    for text in ("Use pnpm, not npm.", "Allergic to hazelnuts.", "Lives in Porto."):
        await remembered(app, text)
    await archived(app, "fix the failing test")
    assert [item.text for item in (await app.recall.relevant(prompt, EVERYTHING, 500)).items] == expected


@pytest.mark.parametrize(
    ("memory", "routine", "bearing"),
    [
        ("У меня аллергия на орехи", "У меня не работает тест на сервере", "Найди рецепт без орехов"),
        ("Ich wohne in München", "Ich brauche einen Test für die Funktion", "Wie ist das Wetter in München?"),
        ("Tengo un perro en casa", "Tengo un error en el servidor", "Busca comida para mi perro"),
        ("أعيش في القاهرة", "أصلح الخطأ في الملف", "ما حالة الطقس بالقاهرة"),
    ],
)
async def test_a_hook_does_not_speak_for_another_languages_small_words(app, memory, routine, bearing):
    await remembered(app, memory)
    assert not (await app.recall.relevant(routine, Reach(), 500)).items
    assert [item.text for item in (await app.recall.relevant(bearing, Reach(), 500)).items] == [memory]


async def test_memories_are_found_at_every_keystroke(app):
    await remembered(app, "Goes running in Lisbon.", slots=("run",))
    await remembered(app, "Goes running in Évora.", at=MARCH + DAY, slots=("run",))
    await remembered(app, "Goes swimming.", scope=PRIVATE)

    async def texts(typed, **options):
        return [memory.text for memory in await find_memories(app.database, typed, **options)]

    for length in range(1, len("running evora") + 1):
        assert "Goes running in Évora." in await texts("running evora"[:length])
    assert await texts("goes swim") == await texts("goes", scope=PRIVATE) == ["Goes swimming."]
    assert await texts("lisbon") == []
    assert await texts("running", history=True) == ["Goes running in Évora.", "Goes running in Lisbon."]
    assert len(await texts("goes", limit=1)) == 1
