"""The encoder that ships with the app."""

import pytest

from afterword.maintenance.doctor import Severity, examine
from afterword.memory.encoder import FOLDER, UNFILTERED, Encoder, NoEncoderError, life_facts, score
from afterword.system.child import Child
from tests.support.encoder import SameProcess

LIFE = [
    "I was diagnosed with lupus in May.",
    "I'm sorry to hear about your divorce.",
    "we can't pay the rent this month",
]
WORK = [
    "Add a health check to the worker.",
    "The parent process never reaps its children.",
    "I prefer tabs.",
    "",
    "\ud800",
]


async def test_a_child_tells_life_from_work():
    child = Child()
    try:
        assert await child.call(life_facts, LIFE + WORK) == [True] * len(LIFE) + [False] * len(WORK)
    finally:
        await child.close()


def test_a_life_fact_is_found_at_the_end_of_a_long_sentence():
    task = "rename the helper and move it next to the parser, " * 12
    assert life_facts([task, f"{task}and sorry for the delay, my mother died and I have been in hospital"]) == [
        False,
        True,
    ]


def test_a_score_does_not_depend_on_the_other_sentences():
    assert score(LIFE + WORK, UNFILTERED) == [score([sentence], UNFILTERED)[0] for sentence in LIFE + WORK]


def test_with_no_files_it_does_not_pass_life_for_work(tmp_path):
    with pytest.raises(NoEncoderError, match="Install Afterword again"):
        life_facts(LIFE, tmp_path)


def test_its_files_stay_small():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) <= 25_000_000


async def test_the_doctor_names_missing_files(app, tmp_path):
    app.encoder = Encoder(SameProcess(), tmp_path)
    (finding,) = [finding for finding in await examine(app) if "missing or damaged" in finding.title]
    assert (finding.verdict, finding.action) == (Severity.PROBLEM, "Install Afterword again.")
