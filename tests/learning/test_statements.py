"""How a fact reads, which days it covers, and what it replaces."""

from datetime import date

import pytest

from afterword.learning.statements import statements_of
from afterword.learning.statements.dates import resolve

WEDNESDAY = date(2026, 3, 11)
NOON = 1_773_230_400_000  # of that day, UTC


def texts(said, speaker="", about_project=False):
    return [statement.text for statement in statements_of(said, NOON, speaker, about_project=about_project)]


@pytest.mark.parametrize(
    ("said", "facts"),
    [
        ("I don't eat pork.", ["I don't eat pork"]),
        ("we do have conflicts with main", ["We do have conflicts with main"]),
        ("I live in Graz and work at a bank", ["I live in Graz", "I work at a bank"]),
        ("I don't drink coffee and eat cake", ["I don't drink coffee and eat cake"]),
        ("I'm allergic to kiwi, eggs and soy", [f"I'm allergic to {food}" for food in ("kiwi", "eggs", "soy")]),
        ("I'm allergic to cats, unfortunately", ["I'm allergic to cats, unfortunately"]),
        ("My wife and I run a bakery", ["My wife and I run a bakery"]),
        ('I sign off with "my best, and love you"', ['I sign off with "my best, and love you"']),
        ("I sold the van and now drive a Fiat", ["I sold the van", "I now drive a Fiat"]),
        ("pnpm is required", ["pnpm is required"]),
        (".env is never committed", [".env is never committed"]),
        ("我对花生过敏。", ["我对花生过敏"]),
    ],
)
def test_a_statement_keeps_the_persons_words(said, facts):
    assert texts(said) == facts


def test_a_statement_says_whose_it_is_where_speakers_have_names():
    assert texts("I live in Oslo.", "Ada") == ["Ada: I live in Oslo"]
    assert texts("Ada lives in Oslo.", "Ada") == ["Ada lives in Oslo"]


@pytest.mark.parametrize(
    ("text", "resolved", "starts", "ends"),
    [
        ("Flies out tomorrow", "Flies out on 12 March 2026", "2026-03-12", "2026-03-12"),
        ("I fly the day after tomorrow", "I fly on 13 March 2026", "2026-03-13", "2026-03-13"),
        ("I moved the day before yesterday", "I moved on 9 March 2026", "2026-03-09", None),
        ("I got back last night", "I got back on 10 March 2026", "2026-03-10", None),
        ("I landed the night before last", "I landed on 9 March 2026", "2026-03-09", None),
        ("I fly tomorrow night", "I fly on the night of 12 March 2026", "2026-03-12", "2026-03-12"),
        ("I resigned this morning", "I resigned on the morning of 11 March 2026", "2026-03-11", None),
        ("I fly a week from tomorrow", "I fly on 19 March 2026", "2026-03-19", "2026-03-19"),
        ("I fly a week on Friday", "I fly on 20 March 2026", "2026-03-20", "2026-03-20"),
        ("I fly the Friday after next", "I fly on 20 March 2026", "2026-03-20", "2026-03-20"),
        ("I fly in a fortnight", "I fly on 25 March 2026", "2026-03-25", "2026-03-25"),
        ("I'm off until Friday", "I'm off until 13 March 2026", None, "2026-03-13"),
        ("I'm off till the 5th", "I'm off till 5 April 2026", None, "2026-04-05"),
        ("I'm off until the end of the month", "I'm off until 31 March 2026", None, "2026-03-31"),
        ("I'm off for the next two weeks", "I'm off until 25 March 2026", "2026-03-11", "2026-03-25"),
        ("Tomorrow's demo is at 3", "Tomorrow's demo is at 3 (as of 11 March 2026)", None, None),
        ("I work Monday through Friday", "I work Monday through Friday", None, None),
        ("I watch the Today show", "I watch the Today show", None, None),
        ("Always set the filter to today", "Always set the filter to today", None, None),
        ("From today always sign commits", "From 11 March 2026 always sign commits", "2026-03-11", None),
        ("Exam is next Monday", "Exam is on 16 March 2026", "2026-03-16", "2026-03-16"),
        ("Is leaving on Friday", "Is leaving on 13 March 2026", "2026-03-13", "2026-03-13"),
        ("Is away next week", "Is away in the week of 16 March 2026", "2026-03-16", "2026-03-22"),
        ("Is away the week after next", "Is away in the week of 23 March 2026", "2026-03-23", "2026-03-29"),
        ("Bought it on Black Friday", "Bought it on Black Friday", None, None),
        ("Is moving in two months", "Is moving in May 2026", "2026-05-01", "2026-05-31"),
        ("Launch is on Feb 2nd", "Launch is on 2 February 2027", "2027-02-02", "2027-02-02"),
        ("Is away from May to July 2028", "Is away from May 2028 to July 2028", "2028-05-01", "2028-07-31"),
        ("Is away from 10 to 24 July", "Is away from 10 to 24 July 2026", "2026-07-10", "2026-07-24"),
        ("Is on leave until June", "Is on leave until June 2026", None, "2026-06-30"),
        ("Moved to Porto last month", "Moved to Porto in February 2026", "2026-02-01", None),
        ("Moved in November", "Moved in November 2025", "2025-11-01", None),
        ("Quit three years ago", "Quit in 2023", "2023-01-01", None),
        ("Married last summer", "Married last summer (as of March 2026)", None, None),
        ("Birthday is 3 November", "Birthday is 3 November", None, None),
        ("Swims every Friday", "Swims every Friday", None, None),
        ("Releases go out on Friday", "Releases go out on Friday", None, None),
        ("Office is closed in August every year", "Office is closed in August every year", None, None),
        ("Sprints start on a Wednesday", "Sprints start on a Wednesday", None, None),
        ("Daughter is April", "Daughter is April", None, None),
        ("Tokens last two weeks", "Tokens last two weeks", None, None),
        ("Is due on 31 February", "Is due on 31 February", None, None),
        ("AWAY THİS WEEK", "AWAY THİS WEEK", None, None),
    ],
)
def test_dates(text, resolved, starts, ends):
    dated = resolve(text, WEDNESDAY)
    assert dated.text == resolved
    assert [day and day.isoformat() for day in (dated.starts_on, dated.ends_on)] == [starts, ends]


def test_undated_text_resolves_nothing():
    dated = resolve("Flies out tomorrow, back in May", None)
    assert (dated.text, dated.starts_on, dated.ends_on) == ("Flies out tomorrow, back in May", None, None)


@pytest.mark.parametrize(
    ("said", "text"),
    [("I'm 34", "I'm 34 (as of March 2026)"), ("My son is 6", "My son is 6 (as of March 2026)")],
)
def test_an_age_says_when_it_held(said, text):
    assert [statement.text for statement in statements_of(said, NOON, about_project=False)] == [text]


@pytest.mark.parametrize(
    ("said", "before", "is_home"),
    [
        ("I'm in Bristol now", "We moved last month.", True),
        ("I'm in Bristol these days", "", True),
        ("I'm in Bristol now", "The train was late.", False),
    ],
)
def test_being_somewhere_is_living_there_only_after_a_move(said, before, is_home):
    (statement,) = statements_of(said, NOON, about_project=False, context=f"{before} {said}")
    assert ("home" in statement.slots) == is_home


def test_a_role_outlasts_an_absence_and_goes_to_the_next_holder():
    role, absence = statements_of("Marek does the design reviews, hes out til jan 6", NOON, about_project=True)
    assert (role.text, role.ends_on) == ("Marek does the design reviews", None)
    assert (absence.text, absence.starts_on, absence.ends_on) == (
        "Marek is out til 6 January 2027",
        None,
        date(2027, 1, 6),
    )
    for said, takes_over in [
        ("Marek left, Dana does design reviews now", True),
        ("Dana took over design reviews from Marek", True),
        ("Dana also does design reviews", False),
        ("Dana does the security reviews", False),
    ]:
        (later,) = statements_of(said, NOON, about_project=True)
        assert (later.subject == role.subject and bool({*later.slots} & {*role.slots})) == takes_over, said


@pytest.mark.parametrize(
    ("said", "slots"),
    [
        ("I moved to Braga", {"home", "lives in braga"}),
        ("I work at Globex", {"employer", "works at globex"}),
        ("I'm allergic to hazelnuts", {"allergy hazelnut"}),
        ("My mum lives in Leeds", {"mother: home", "mother: lives in leed"}),
        ("We switched from npm to pnpm", {"uses npm", "uses pnpm", "js package manager"}),
    ],
)
def test_slots_have_the_names_that_stored_memories_have(said, slots):
    (statement,) = statements_of(said, NOON, about_project=said.startswith("We"))
    assert set(statement.slots) == slots


def replaces(older, newer):
    contests = []
    for said in (older, newer):
        about_project = said.startswith(("We ", "Our ", "The "))
        statements = statements_of(said, NOON, about_project=about_project)
        contests.append({(statement.subject, slot) for statement in statements for slot in statement.slots})
    return bool(contests[0] & contests[1])


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("I live in Lisbon", "I've just moved to Porto"),
        ("i live in lisbon", "i moved to porto last week"),
        ("I live in Lisbon", "I no longer live in Lisbon"),
        ("I work at Globex", "I work for Initech now"),
        ("I work at Globex", "I joined Initech last month"),
        ("I work at Globex", "I left Globex"),
        ("I'm allergic to hazelnuts", "I'm not allergic to hazelnuts after all"),
        ("I'm vegetarian", "I'm no longer vegetarian"),
        ("I'm vegetarian", "I'm vegan now"),
        ("I work at Globex", "I left Globex and joined Initech"),
        ("I live in Oslo. I moved there in 2009", "I moved to Porto"),
        ("I'm a teacher", "I'm a translator now"),
        ("I work as a nurse", "I'm a translator now"),
        ("I smoke", "I quit smoking two weeks ago"),
        ("I prefer tabs", "I prefer spaces now"),
        ("I'm 34", "I just turned 35"),
        ("Always answer in German", "From now on, answer in English"),
        ("We deploy on Fridays", "We don't deploy on Fridays anymore"),
        ("We support Safari", "We no longer support Safari"),
        ("I drink coffee", "I stopped drinking coffee"),
        ("My manager is Priya", "My manager is now Lars"),
        ("My favourite colour is green", "My favorite color is red"),
        ("My editor is Vim", "I switched to Helix"),
        ("My sister Ingrid lives in Tromsø", "Ingrid moved to Oslo"),
        ("My mum lives in Leeds", "My mother moved to York"),
        ("We use npm", "We switched to pnpm"),
        ("We use npm in this repo", "We use yarn now"),
        ("We use Jest for tests", "We migrated to Vitest"),
        ("We use Frobnix for queues", "We switched from Frobnix to Quuxly"),
        ("We switched from Frobnix to Quuxly", "We replaced Quuxly with Zorp"),
        ("We use Frobnix", "We no longer use Frobnix"),
        ("We use Python 3.11", "We upgraded to Python 3.13"),
        ("We deploy to Heroku", "We moved to Netlify"),
        ("The launch is on 3 May", "The launch has moved to 10 June"),
    ],
)
def test_a_correction_replaces(older, newer):
    assert replaces(older, newer)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("I'm allergic to hazelnuts", "I'm allergic to penicillin"),
        ("I'm allergic to fish", "My cat is allergic to fish"),
        ("I have a cat", "I have a dog"),
        ("I have a dog called Rex", "I have a dog called Bo"),
        ("I live in Lisbon", "My sister lives in Porto"),
        ("I live in Lisbon", "My sister Ingrid lives in Porto"),
        ("My sister lives in Oslo", "My sister lives in Porto"),
        ("I live in Lisbon", "I'm moving to Porto next year"),
        ("I live in Lisbon", "I might move to Porto"),
        ("I live in Lisbon", "I used to live in Porto"),
        ("I live in Lisbon", "I moved to Porto in 2009"),
        ("I live in Lisbon", "I live in a small flat"),
        ("I live in Lisbon", "I moved to the payments team"),
        ("I live in Lisbon", "I moved to Linux"),
        ("I work at Globex", "I also work at Initech"),
        ("I work at Globex", "I work at night"),
        ("I work at Globex", "I work for three hours each morning"),
        ("I work at Globex", "I'm a volunteer at Oxfam"),
        ("I work at Globex", "I joined Toastmasters Club"),
        ("My manager is Priya", "My manager is strict"),
        ("I'm a teacher", "I'm a father now"),
        ("I'm a teacher", "I'm also a translator"),
        ("I'm a teacher", "I'm a volunteer firefighter"),
        ("I speak French", "I speak Polish"),
        ("I run on Mondays", "I run on Thursdays"),
        ("I use zsh", "I prefer fish"),
        ("I have a dog. Her name is Luna", "I have a dog. His name is Rex"),
        ("We deploy on Fridays", "We don't deploy on Mondays"),
        ("We ship on 3 May", "We ship on 9 June"),
        ("We use npm", "We use poetry"),
        ("We use npm", "We don't use yarn"),
        ("We use npm in the frontend", "We use pnpm in the backend"),
        ("We use Redis for caching", "We use Redis for queues"),
        ("We use Postgres for billing", "We use MySQL for the blog"),
        ("We use Frobnix", "We use Quuxly"),
        ("We use feature flags for rollouts", "We use feature flags for pricing tests"),
    ],
)
def test_another_fact_stays(older, newer):
    assert not replaces(older, newer)
