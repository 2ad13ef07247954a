"""Random sequences of what a person does, against a small model of what is then served, hidden and gone."""

import os
import random
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

SEEDS = range(3, 3 + int(os.environ.get("AFTERWORD_TEST_SEEDS", "2")))  # these two take every kind of step
STEPS = 20

# A verb, what it takes, and a detail that can be edited out.
FACTS = [
    ("keep", "spotted ferrets", "from Tasmania"),
    ("collect", "antique barometers", "with Marigold"),
    ("carve", "wooden puffins", "for Bartholomew"),
    ("brew", "sour kombucha", "with tamarind"),
    ("paint", "miniature zeppelins", "in vermilion"),
    ("knit", "woollen balaclavas", "for Perpetua"),
]
WEIGHTS = {
    "say": 4, "echo": 2, "approve": 5, "reject": 2, "edit": 3, "make_private": 3, "forget": 3,
    "ignore": 0.5, "back_up": 2, "restore": 2, "import_again": 2,
}  # fmt: skip


@dataclass
class Fact:
    """What the person has decided. A restore takes back an approval, and nothing that protects."""

    verb: str
    thing: str
    detail: str
    said: bool = False
    rejected: bool = False
    edited: bool = False
    private: bool = False
    forgotten: bool = False

    @property
    def words(self):
        return f"{self.verb} {self.thing} {self.detail}"

    @property
    def word(self):
        return self.thing.split()[-1]

    @property
    def protected(self):
        return self.rejected or self.private or self.forgotten


@dataclass
class Stored:
    """What a backup holds, and a restore brings back."""

    lines: dict = field(default_factory=dict)  # each sentence, and the fact that it tells, if any
    proposed: set = field(default_factory=set)
    approved: set = field(default_factory=set)


class Sequence:
    def __init__(self, computer, seed):
        self.computer, self.random = computer, random.Random(seed)
        self.folders = [computer.repository(name) for name in ("shop", "books", "client")]
        self.facts = [Fact(*fact) for fact in FACTS]
        self.stored, self.backups = Stored(), []
        self.ignored, self.never_stored = None, []
        self.log, self.talks = [], {}

    def choices(self):
        """Each step that can be taken now, with what it can be taken on."""
        known = [fact for fact in self.facts if fact.word in self.stored.proposed and not fact.protected]
        kept = [fact for fact in known if fact.word in self.stored.approved]
        # After a restore, whether a memory that was edited since waits again or is kept is the product's choice.
        waiting = [fact for fact in known if fact not in kept and not fact.edited]
        return {
            "say": [fact for fact in self.facts if not fact.said],
            "echo": [fact for fact in self.facts if fact.word in self.stored.proposed],
            "approve": waiting,
            "reject": waiting,
            "edit": [fact for fact in kept if not fact.edited],
            "make_private": kept,
            "forget": kept,
            "ignore": [] if self.ignored else self.folders[2:],
            "back_up": [None] if self.stored.lines else [],
            "restore": self.backups,
            "import_again": [talk for task, talk in self.talks.items() if task in self.stored.lines],
        }

    def step(self):
        choices = {name: subjects for name, subjects in self.choices().items() if subjects}
        [name] = self.random.choices(list(choices), [WEIGHTS[name] for name in choices])
        subject = self.random.choice(choices[name])
        self.log.append(f"{name} {subject.word}" if isinstance(subject, Fact) else name)
        getattr(self, name)(subject)

    def talk(self, fact, told, reply):
        """Returns whether it is kept. It is imported, as a scan would bring back what a restore removed."""
        task, folder = f"Close ticket {len(self.log)} today.", self.random.choice(self.folders)
        conversation = self.computer.talk(folder, f"{told} {task}".strip(), f">{reply}")
        self.talks[task] = conversation
        self.computer.import_turns(conversation.copy(conversation.id))
        if folder == self.ignored:
            self.never_stored.append(task)
            return False
        self.stored.lines |= {task: None} | {line: fact.word for line in (told, reply) if line}
        return True

    def say(self, fact):
        self.computer.model.proposes(f"{fact.verb.title()}s {fact.thing} {fact.detail}", f"I {fact.words}.")
        fact.said = True
        if self.talk(fact, f"I {fact.words}.", f"Since you {fact.words}, we will go slowly."):
            self.stored.proposed.add(fact.word)
        else:
            self.never_stored.append(fact.word)

    def echo(self, fact):
        self.talk(fact, "", f"You mentioned that you {fact.words} in note {len(self.log)}.")

    def approve(self, fact):
        self.computer.run("approve", self.computer.change(fact.word))
        self.stored.approved.add(fact.word)

    def reject(self, fact):
        self.computer.run("reject", self.computer.change(fact.word))
        fact.rejected = True

    def edit(self, fact):
        self.computer.run("edit", self.computer.memory(fact.word), f"{fact.verb.title()}s {fact.thing}")
        fact.edited = True

    def make_private(self, fact):
        self.computer.run("edit", self.computer.memory(fact.word), "--private")
        fact.private = True

    def forget(self, fact):
        self.computer.run("forget", self.computer.memory(fact.word), "--yes")
        fact.forgotten = True

    def ignore(self, folder):
        self.computer.run("rules", "add", "ignore", "--project", folder)
        self.ignored = folder

    def back_up(self, _):
        self.computer.run("backup", path := self.computer.user_home / f"{len(self.log)}.backup")
        self.backups.append((path, deepcopy(self.stored)))

    def restore(self, backup):
        self.computer.run("restore", backup[0], "--yes")
        self.stored = deepcopy(backup[1])

    def import_again(self, conversation):
        self.computer.import_turns(conversation.copy())

    def faults(self):
        computer, facts = self.computer, {fact.word: fact for fact in self.facts}
        served = computer.served(self.folders, " ".join([*facts, "ticket"]))
        kept, raw = computer.text("export", "messages"), computer.bytes_in_home()
        shown = {word for word in self.stored.approved if not facts[word].protected}
        for word, fact in facts.items():
            if word not in shown and word in served and not (fact.edited and not fact.protected):
                yield f"served: {word}"
            if fact.edited and fact.detail.lower() in served:
                yield f"served: {fact.detail}"
            if word in shown and f"{fact.verb}s {fact.thing}" not in served:
                yield f"not served: the memory of {word}"
            if fact.forgotten and (f"i {fact.words}".lower() in raw or f"{fact.verb}s {fact.thing}" in raw):
                yield f"not erased: {word}"
        for line, word in self.stored.lines.items():
            if (not word or (word in shown and not facts[word].edited)) and line.lower() not in served:
                yield f"not served: {line}"
            if not (word and facts[word].forgotten) and line.lower() not in kept:
                yield f"lost: {line}"
        yield from (f"stored: {text}" for text in self.never_stored if text.lower() in raw)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_served_follows_the_table(computer, seed):
    sequence, first_seen = Sequence(computer, seed), {}
    for number in range(1, STEPS + 1):
        sequence.step()
        for fault in sequence.faults():
            first_seen.setdefault(fault, number)
    if first_seen:
        steps = [f"{number}. {step}" for number, step in enumerate(sequence.log, 1)]
        faults = [f"after step {number}, {fault}" for fault, number in first_seen.items()]
        pytest.fail("\n".join([" ".join(steps), *faults]), pytrace=False)
