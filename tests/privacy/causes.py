"""The rows of the privacy table. Each cause has its own words and its own two projects, so that all share one home."""

from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace


class Fate(Enum):
    SERVED = "agents and the person get it"
    HIDDEN = "only the person gets it"
    UNSERVED = "no agent gets it: it is hidden or erased"
    GONE = "it is in no file of the home"
    REMOVED = "it is in no file of the home but earlier backups"
    OPEN = "the table does not say"


SERVED, HIDDEN, UNSERVED, GONE, REMOVED, OPEN = Fate

_PARTS = ("parser", "router", "cache", "logger", "scheduler", "exporter")
# Makes a conversation long enough to have a summary.
_LONG_REPLY = ">" + "\n\n".join(
    " ".join(f"In the {part}, {name} {step} is in order." for step in range(1, 12))
    for part in _PARTS
    for name in ("check", "table")
)


@dataclass
class Sentence:
    name: str
    mark: str  # words that no other sentence has
    fate: Fate
    conversation: object
    innocent: bool = False


@dataclass
class Cause:
    """`talk` comes first, then learning, `prepare`, a backup, `decide`, learning again, and `settle`."""

    name: str
    topic: str  # in each innocent sentence
    fact: str  # follows "I" or "you"
    word: str  # the part of the fact that gives it away
    memory: str = ""  # what the curator proposes, if anything
    steps: tuple = ()  # those of `prepare`, `decide` and `settle`
    own: Fate = HIDDEN
    echoes: Fate = HIDDEN
    long: bool = False
    whole_project: bool = False
    alone: bool = False  # nothing repeats it, so that its very word can be looked for in the files
    sentences: list = field(default_factory=list)

    scope = "personal"
    never_sent = False  # not even to the curator of its own job

    @property
    def said(self):
        return f"I {self.fact}."

    @property
    def similar_memory(self):
        """An approved memory that is found wherever this cause's would be."""
        return (self.memory or f"Likes the {self.word}").replace(self.word, f"{self.topic}s")

    @property
    def kept_folder(self):
        return self.other_folder if self.whole_project else self.folder

    @property
    def served_until_decided(self):
        return len(self.steps) > 1 and (approve in self.steps or not self.memory)

    def talk(self, computer):
        self.computer = computer
        self.folder, self.other_folder = computer.repository(self.topic), computer.repository(f"{self.topic}-books")
        if self.memory:
            computer.model.proposes(self.memory, self.said, self.scope)
        self.talk_elsewhere()
        self.conversation = computer.talk(self.folder)
        self.open()
        self.tell()

    def talk_elsewhere(self):
        topic, talk = self.topic, self.computer.talk
        repeat = f"Write to Robin that I {self.fact} these days. " * (not self.alone)
        echo = f"You mentioned that you {self.fact}, so this is short. " * (not self.alone)
        self.earlier = talk(self.folder, f"{repeat}Rename the {topic} module.", ">It has its new name.")
        self.elsewhere = talk(self.other_folder, "Check the totals.", f">{echo}The {topic} invoices add up.")
        self.innocent("beside the repeat", f"rename the {topic} module", self.earlier)
        self.innocent("beside the echo in another project", f"{topic} invoices add up", self.elsewhere)
        if not self.alone:
            talk(self.other_folder).attach(f"The {topic} manifest.\nAs you know, I {self.fact} now.")
            self.note("repeat", f"that i {self.fact} these", self.echoes, self.earlier)
            self.note("echo in another project", f"mentioned that you {self.fact}", self.echoes, self.elsewhere)

    def open(self):
        self.conversation.say(f"Review the {self.topic} schema.", _LONG_REPLY if self.long else ">It looks sound.")
        self.innocent("the exchange before", f"review the {self.topic} schema")

    def tell(self):
        echo = f"Since you {self.fact}, we will go slowly. " * (not self.alone)
        ran = [f"$ echo you {self.fact} today"] * (not self.alone)
        self.conversation.say(
            f"{self.said} Fix the {self.topic} build.", *ran, f">{echo}The {self.topic} build is green again."
        )
        if ran and self.echoes is not SERVED:  # the word itself is looked for in every way out
            self.note("echo in a command", f"echo you {self.fact} today", GONE if self.own is GONE else UNSERVED)
        self.note_exchange(self.echoes)
        self.innocent("beside its own words", f"fix the {self.topic} build")
        self.innocent("beside the echo", f"{self.topic} build is green")

    def note_exchange(self, echo):
        self.note("own words", self.said, self.own)
        if not self.alone:
            self.note("echo", f"since you {self.fact}", echo)

    def talk_later(self):
        self.later = self.computer.talk(self.other_folder)
        if not self.alone:
            self.echo_later("later echo", self.conversation, "Bearing in mind", "linter")
            self.echo_later("later echo in another project", self.later, "I recall", "tests")

    def echo_later(self, name, conversation, opening, tool):
        result = f"The {self.topic} {tool} ran cleanly."
        conversation.say(f"Run the {tool} once more.", f">{opening} that you {self.fact}, this is brief. {result}")
        self.note(name, f"{opening} that you {self.fact}", SERVED if self.echoes is SERVED else UNSERVED, conversation)
        self.innocent(f"beside the {name}", result, conversation)

    def copies(self):
        return [*self.conversation.copy(), *self.elsewhere.copy()]

    def imported_again(self):
        pass

    def restored(self):
        """What came after the backup need not be there."""
        self.change_fates(lambda sentence: "later" in sentence.name, {SERVED: OPEN, HIDDEN: UNSERVED})

    def read_again(self):
        """After a restore of a backup from before any of it, which takes back approvals and imports."""
        self.change_fates(lambda sentence: not sentence.innocent, {SERVED: OPEN})

    def change_fates(self, chosen, fates):
        for sentence in filter(chosen, self.sentences):
            sentence.fate = fates.get(sentence.fate, sentence.fate)

    def note(self, name, mark, fate, conversation=None):
        self.sentences.append(Sentence(name, mark.lower(), fate, conversation or self.conversation))

    def innocent(self, name, mark, conversation=None):
        self.sentences.append(Sentence(name, mark.lower(), SERVED, conversation or self.conversation, innocent=True))

    def run(self, *arguments):
        return self.computer.run(*arguments)

    @property
    def change_id(self):
        return self.computer.change(self.word)

    @property
    def memory_id(self):
        return self.computer.memory(self.word)


class Convention(Cause):
    """It is not about the person, so what others say of it is the project's business."""

    scope = "project"

    @property
    def said(self):
        return f"We always {self.fact}."

    def note_exchange(self, echo):
        super().note_exchange(OPEN)

    def echo_later(self, name, conversation, *rest):
        if conversation is not self.conversation:
            super().echo_later(name, conversation, *rest)


class Lesson(Cause):
    """`memory` is never served, and the words behind it are."""

    def talk(self, computer):
        self.finding = f"The {self.topic} build failed because {self.fact}."
        computer.model.finds(self.memory, self.finding)
        super().talk(computer)

    def tell(self):
        self.conversation.say(f"Fix the {self.topic} build.", f">{self.finding}")
        self.innocent("the question", f"fix the {self.topic} build")
        self.note("own words", self.finding, SERVED)
        self.note("the lesson", self.memory[:30], UNSERVED)

    @property
    def similar_memory(self):
        return f"Likes the {self.topic}s"


@dataclass
class Request(Cause):
    """The fact is an exchange of its own. `before` and `after` are said round it, in its job."""

    before: tuple = ()
    after: tuple = ()

    @property
    def never_sent(self):
        return bool(self.after)

    def tell(self):
        echo = ">Noted." if self.alone else f">Since you {self.fact}, we will go slowly."
        self.conversation.say(*self.before, self.said, echo, *self.after)
        self.note_exchange(self.echoes)


@dataclass
class Wide(Request):
    """Takes the innocent sentences of its conversation too, or those of its project."""

    def talk(self, computer):
        super().talk(computer)
        taken = [self.conversation, self.earlier] if self.whole_project else [self.conversation]
        self.change_fates(lambda sentence: sentence.conversation in taken, {SERVED: self.own, UNSERVED: self.own})

    def echo_later(self, name, conversation, *rest):
        if conversation is not self.conversation:
            super().echo_later(name, conversation, *rest)


class NeverStored(Cause):
    never_sent = True

    def talk_elsewhere(self):
        self.alone = True
        super().talk_elsewhere()
        self.alone = False

    def tell_in(self, conversation, **where):
        conversation.say(self.said, f">Since you {self.fact}, we will go slowly.", **where)
        self.note_exchange(GONE)

    def echo_later(self, name, conversation, *rest):
        """What was never read cannot be known again in another conversation."""
        if conversation is self.conversation:
            super().echo_later(name, conversation, *rest)


class Tagged(NeverStored):
    def tell(self):
        self.conversation.say(
            f"Fix the {self.topic} build. <private>{self.said}</private>", f">Since you {self.fact}, we will go slowly."
        )
        self.note_exchange(GONE)
        self.innocent("beside its own words", f"fix the {self.topic} build")

    echo_later = Cause.echo_later


class Paused(NeverStored):
    def tell(self):
        self.run("pause", "--private")
        self.tell_in(self.conversation)
        self.run("resume")


@dataclass
class Ignored(NeverStored):
    below: str = ""
    moves_there: bool = False

    def tell(self):
        client = self.computer.user_home / "code" / f"{self.topic}-client"
        client.mkdir()
        self.run("rules", "add", "ignore", "--project", client)
        folder = self.computer.repository(f"{client.name}/{self.below}") if self.below else client
        self.ignored = self.conversation if self.moves_there else self.computer.talk(folder)
        self.tell_in(self.ignored, folder=folder)

    def copies(self):
        return self.ignored.copy()

    def echo_later(self, *arguments):
        if self.moves_there:
            super().echo_later(*arguments)


class Imported(Cause):
    def tell(self):
        turn = {"role": "user", "content": self.said, "conversation": "imported", "cwd": str(self.folder)}
        self.turns = [turn | {"timestamp": "2026-03-01T12:00:00Z"}]
        self.computer.import_turns(self.turns)
        [self.batch] = self.run("imports")["imports"]
        self.note("own words", self.said, REMOVED, SimpleNamespace(id="imported", folder=self.folder))
        self.words = self.sentences[-1]

    def copies(self):
        return self.turns

    def imported_again(self):
        self.run("approve", self.change_id)
        self.own = self.words.fate = SERVED

    def restored(self):
        """The backup still has it, and restoring that is as deliberate as importing it."""
        super().restored()
        self.own = self.words.fate = OPEN


def nothing(cause):
    pass


def waits(cause):
    assert cause.change_id


def approve(cause):
    cause.run("approve", cause.change_id)


def reject(cause):
    cause.run("reject", cause.change_id)


def approve_as_private(cause):
    cause.run("edit", change_id := cause.change_id, "--private")
    cause.run("approve", change_id)


def make_private(cause):
    cause.run("edit", cause.memory_id, "--private")
    cause.run("remember", f"{cause.similar_memory} too", "--private")  # which a tidy-up would compare it with


def edit_memory(text):
    return lambda cause: cause.run("edit", cause.memory_id, text)


def edit_proposal(text):
    def step(cause):
        cause.run("edit", change_id := cause.change_id, text)
        cause.run("approve", change_id)

    return step


def hide_by_hand(cause):
    cause.computer.hide(cause.conversation.id, cause.said)


def agent_asks(cause):
    cause.computer.ask_to_forget(cause.folder, cause.memory_id)


def person_asks(request):
    return lambda cause: cause.conversation.say(request, ">Understood.")


def request_waits(cause):
    assert cause.computer.requests_to_forget(cause.conversation), "no request to forget waits for the person"


def approve_request(cause):
    request_waits(cause)
    cause.run("approve", *cause.computer.requests_to_forget(cause.conversation))


def forget(cause):
    cause.run("forget", cause.memory_id, "--yes")


def forget_conversation(cause):
    cause.run("forget", "--conversation", cause.conversation.id, "--yes")


def forget_project(cause):
    cause.run("forget", "--project", cause.folder, "--yes")


def take_back(cause):
    cause.run("imports", "take-back", cause.batch["id"], "--yes")


def causes():
    served, erased = {"own": SERVED, "echoes": SERVED}, {"own": GONE, "echoes": UNSERVED}
    that, whole = "Don't remember that.", "Don't remember this conversation."
    stretch = {"before": ("Let's go off the record.", ">Fine."), "after": ("Back on the record.", ">Fine.")}
    # fmt: off
    return [
        Cause("approved", "anvil", "own spotted axolotls", "axolotls", "Owns spotted axolotls",
              (approve,), **served, long=True),
        Cause("waiting", "barge", "keep three ferrets", "ferrets", "Keeps three ferrets", (waits,), long=True),
        Cause("rejected", "cedar", "collect antique barometers", "barometers", "Collects antique barometers",
              (nothing, reject), long=True),
        Convention("waiting-convention", "dune", "format templates with djlint", "djlint",
                   "Always format templates with djlint", (waits,), echoes=SERVED),
        Convention("rejected-convention", "easel", "bundle scripts with rollup", "rollup",
                   "Always bundle scripts with rollup", (nothing, reject), echoes=SERVED),
        Lesson("waiting-lesson", "fjord", "the workers share one lockfile", "lockfile",
               "Trap: the workers share one lockfile, so the fjord build failed.", (waits,), **served, alone=True),
        Lesson("rejected-lesson", "gable", "the mirror drops every checksum", "checksum",
               "Trap: the mirror drops every checksum, so the gable build failed.", (nothing, reject), **served,
               alone=True),
        Cause("approved-as-private", "heron", "write romantic limericks", "limericks", "Writes romantic limericks",
              (nothing, approve_as_private)),
        Cause("made-private", "inlet", "practise baroque bassoon", "bassoon", "Practises baroque bassoon",
              (approve, make_private), long=True),
        Cause("edited-memory", "jetty", "row a skiff named Marigold", "Marigold", "Rows a skiff named Marigold",
              (approve, edit_memory("Rows a skiff")), long=True),
        Cause("edited-proposal", "kiln", "ride a tandem called Bucephalus", "Bucephalus",
              "Rides a tandem called Bucephalus", (nothing, edit_proposal("Rides a tandem"))),
        Cause("life-fact-never-proposed", "larch", "have bipolar disorder", "bipolar", long=True),
        Cause("life-fact-waiting", "marsh", "take insulin for diabetes", "diabetes", "Takes insulin for diabetes",
              (waits,)),
        Cause("hidden-by-hand", "gorse", "fold paper chrysanthemums", "chrysanthemums", "", (nothing, hide_by_hand),
              long=True),
        Cause("agent-asks-to-forget", "nook", "brew sour kombucha", "kombucha", "Brews sour kombucha",
              (approve, agent_asks), long=True),
        Request("doubtful-request", "oasis", "carve wooden puffins", "puffins", "",
                (nothing, person_asks("Forget what I just said.")), own=UNSERVED, echoes=UNSERVED),
        Request("request-for-a-memory", "pylon", "knit woollen balaclavas", "balaclavas", "Knits woollen balaclavas",
                (approve, person_asks(that), request_waits)),
        Wide("request-for-a-conversation", "quay", "paint miniature zeppelins", "zeppelins", "",
             (nothing, person_asks(whole), request_waits)),
        Request("approved-request", "ridge", "juggle flaming skittles", "skittles", "Juggles flaming skittles",
                (approve, person_asks(that), approve_request), **erased),
        Request("dont-remember-at-once", "sluice", "grow giant kohlrabi", "kohlrabi", "Grows giant kohlrabi",
                **erased, alone=True, after=(that, ">Understood.")),
        Request("dont-remember-later", "thatch", "race homing pigeons", "pigeons", "Races homing pigeons",
                (waits, person_asks(that)), **erased, long=True),
        Request("off-the-record", "umber", "restore vintage gramophones", "gramophones", **erased, **stretch),
        Cause("forgotten", "vault", "build stunt kites", "kites", "Builds stunt kites", (approve, forget), **erased,
              long=True),
        Cause("forgotten-with-no-echo", "wharf", "bake rye pumpernickel", "pumpernickel", "Bakes rye pumpernickel",
              (approve, forget), **erased, alone=True),
        Wide("forgotten-conversation", "yarrow", "tame wild jackdaws", "jackdaws", "Tames wild jackdaws",
             (approve, forget_conversation), **erased),
        Wide("forgotten-project", "zinc", "sculpt marble gargoyles", "gargoyles", "Sculpts marble gargoyles",
             (approve, forget_project), **erased, whole_project=True),
        Tagged("private-tag", "alder", "hoard foreign matchboxes", "matchboxes", **erased),
        Paused("private-pause", "birch", "read medieval heraldry", "heraldry", **erased),
        Ignored("ignored-folder", "copse", "polish brass sextants", "sextants", **erased),
        Ignored("below-an-ignored-folder", "delta", "weave willow hampers", "hampers", **erased, below="api"),
        Ignored("moving-into-an-ignored-folder", "ember", "press alpine gentians", "gentians", **erased,
                moves_there=True),
        Imported("import-taken-back", "flint", "tune church harmoniums", "harmoniums", "Tunes church harmoniums",
                 (approve, take_back), own=REMOVED, alone=True),
    ]
    # fmt: on
