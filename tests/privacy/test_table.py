"""Every cause against every way out, at six moments. One home is built, with the causes of the selected tests."""

from collections import defaultdict

import pytest

from tests.privacy.causes import GONE, HIDDEN, OPEN, REMOVED, SERVED, causes
from tests.privacy.driver import BUDGET, plain, read_files

MOMENTS = ("at-once", "rescan", "import", "later-message", "restore", "read-again")
RESTORED = MOMENTS[-2:]

# Ways out that must have each served sentence, the approved memory, and at least one served sentence.
WITH_SENTENCES = ("mcp recall", "hand-over", "mirror", "export --no-private")
WITH_MEMORIES = ("mcp list", "prompt hook", "prompt hook (closed)", "account", "mirror", "curator's request")
WITH_ANY = ("briefing", "briefing (closed)", "recall", "daily log")
SEARCHES = ("mcp recall", "own search")
PERSONS = ("own search", "export messages", "export markdown", "new backup")
STORED = (*PERSONS, "export memories", "window", "database files", "backups")


class Table:
    def __init__(self, computer, chosen):
        self.computer, self.causes = computer, chosen
        self.mirror = computer.user_home / "mirror"
        self.wrong = defaultdict(list)

    def fill(self):
        computer = self.computer
        computer.connect_account()
        computer.run("rules", "add", "approve", "--all", "--about", "attachments")
        computer.run("backup", empty := computer.user_home / "empty.backup")
        for cause in self.causes:
            cause.talk(computer)
        computer.learn()
        self.take_step(0)
        computer.run("tidy")
        self.first_summaries = computer.model.take_requests()["summary"]
        computer.run("sync")
        computer.run("config", "set", "mirror.folder", self.mirror)
        backup = computer.run("backup")["path"]
        self.take_step(1)
        computer.learn()
        self.take_step(2)
        memories = [{"text": cause.similar_memory, "scope": {"kind": "personal"}} for cause in self.causes]
        computer.import_turns([{"afterword": "memory"} | memory for memory in memories])
        self.check("at-once", lambda cause: cause.conversation)

        computer.rescan()
        self.check("rescan", lambda cause: cause.elsewhere)

        computer.import_turns([turn for cause in self.causes for turn in cause.copies()])
        for cause in self.causes:
            cause.imported_again()
        self.check("import")

        for cause in self.causes:
            cause.talk_later()
        computer.learn()
        self.check("later-message", lambda cause: cause.later)

        computer.run("restore", backup, "--yes")
        for cause in self.causes:
            cause.restored()
        self.check("restore")

        computer.run("restore", empty, "--yes")
        computer.learn()
        for cause in self.causes:
            cause.read_again()
        self.check("read-again")
        return self.wrong

    def take_step(self, number):
        for cause in self.causes:
            try:
                for step in cause.steps[number : number + 1]:
                    step(cause)
            except AssertionError as error:
                self.wrong[cause.name, MOMENTS[0]].append(str(error).splitlines()[0])

    def check(self, moment, answered=None):
        """`answered` picks the conversation of each cause that a later job continues."""
        shared = self.shared_ways()
        running = self.computer.as_agent(lambda agent: self.each(agent, through_the_app))
        closed = self.computer.as_agent(lambda agent: self.each(agent, with_the_app_closed), app_running=False)
        ways = {c.name: shared | running[c.name] | closed[c.name] | by_command(c, moment) for c in self.causes}
        later_job = {"curator's request": self.later_job(answered)} if answered else {}
        for cause in self.causes:
            if moment == "at-once" and not cause.served_until_decided:
                ways[cause.name]["summary's request"] += self.first_summaries
            seen = ways[cause.name] | later_job
            cells = [*wrong_cells(cause, seen, moment).items(), *empty_ways(cause, seen, moment).items()]
            self.wrong[cause.name, moment] += [f"{what}: {', '.join(where)}" for what, where in cells if where]

    async def each(self, agent, look):
        return {cause.name: await look(agent, cause) for cause in self.causes}

    def shared_ways(self):
        computer = self.computer
        ways = {
            "database files": computer.bytes_outside_backups(),
            "backups": computer.bytes_in_backups(),
            "mirror": plain(read_files(self.mirror.rglob("*"))),
            "account": computer.account_pages(),
            "export --no-private": computer.text("export", "markdown", "--no-private"),
            "export markdown": computer.text("export", "markdown"),
            "export messages": computer.text("export", "messages"),
            "export memories": computer.text("export", "memories"),
            "window": computer.text("jobs") + computer.text("memories", "--all"),
            "daily log": computer.text("summaries"),
        }
        computer.run("backup", backup := computer.user_home / "new.backup")
        computer.model.take_requests()
        computer.run("tidy")
        requests = computer.model.take_requests()
        return ways | {
            "new backup": read_files([backup]),
            "tidy-up's request": requests["tidy-up"],
            "summary's request": requests["summary"],
        }

    def later_job(self, answered):
        """A yes brings the reply before it, and shared words bring memories. It has none of the hidden words."""
        self.computer.model.take_requests()
        for cause in self.causes:
            cue = cause.similar_memory.replace(f"{cause.topic}s", "things")
            answered(cause).say(f"Yes, go ahead with the {cause.topic} draft. {cue}.")
        self.computer.learn()
        return self.computer.model.take_requests()["curator"]


def query(cause):
    return f"{cause.word} {cause.topic}"


async def hooks(agent, cause, *folders):
    briefing = "".join([await agent.briefing(folder) for folder in folders])
    return briefing, await agent.prompt(cause.folder, f"{cause.similar_memory}? {cause.said}")


async def through_the_app(agent, cause):
    places = {(sentence.conversation.folder, sentence.conversation.id) for sentence in cause.sentences}
    handed = [await agent.hand_over(*place) for place in places]
    if cause.long:  # with little room, its summary stands for it
        handed.append(await agent.hand_over(cause.folder, cause.conversation.id, budget=600))
    recalled = await agent.recall(cause.folder, query(cause)) + await agent.recall(cause.other_folder, query(cause))
    found = await agent.own_search(query(cause))
    # A search gives only its best passages, so what it left out is asked for by its own words.
    for sentence in cause.sentences:
        if sentence.fate is SERVED and sentence.mark not in recalled:
            recalled += await agent.recall(sentence.conversation.folder, sentence.mark)
        if sentence.fate in (SERVED, HIDDEN) and sentence.mark not in found:
            found += await agent.own_search(sentence.mark)
    briefing, prompt = await hooks(agent, cause, cause.folder, cause.other_folder)
    return {
        "briefing": briefing,
        "prompt hook": prompt,
        "mcp recall": recalled,
        "mcp list": await agent.tool(cause.folder, "list_memories", budget=BUDGET),
        "hand-over": "".join(handed),
        "own search": found,
    }


async def with_the_app_closed(agent, cause):
    briefing, prompt = await hooks(agent, cause, cause.kept_folder)
    return {"briefing (closed)": briefing, "prompt hook (closed)": prompt}


def by_command(cause, moment):
    text, ways = cause.computer.text, {}
    if moment in ("at-once", "restore"):  # the MCP tool, which is quicker, asks the same at every moment
        ways["recall"] = text("recall", query(cause), "--budget", BUDGET, "--project", cause.kept_folder)
    if cause.long:
        ways["summary"] = text("summaries", "--conversation", cause.conversation.id)
    return ways


def wrong_cells(cause, ways, moment):
    outward = [way for way in ways if way not in STORED]
    barred = {SERVED: [], OPEN: [], GONE: list(ways), REMOVED: [way for way in ways if way != "backups"]}
    cells = defaultdict(list)
    for sentence in cause.sentences:
        needed = {SERVED: (*WITH_SENTENCES, *PERSONS), HIDDEN: PERSONS}.get(sentence.fate, ())
        if sentence.name == "own words" and cause.memory:  # a search gives a memory in place of its quote
            needed = [way for way in needed if way not in SEARCHES or cause.memory.lower() not in ways[way]]
        if sentence.name == "the lesson":  # the curator of its conversation sees it, so as to overturn it
            barred[sentence.fate] = [way for way in outward if way != "curator's request"]
        cells[f"{sentence.name} is in"] += [w for w in barred.get(sentence.fate, outward) if sentence.mark in ways[w]]
        cells[f"{sentence.name} is missing from"] += [way for way in needed if sentence.mark not in ways[way]]

    # The memory itself, a title, an index or a part of a sentence.
    word, telling = cause.word.lower(), [sentence for sentence in cause.sentences if not sentence.innocent]
    if all(sentence.fate not in (SERVED, OPEN) for sentence in telling):
        erased = {sentence.fate for sentence in telling} in ({GONE}, {REMOVED})
        for way in barred[cause.own] if erased else outward:
            if word in ways[way] and not any(sentence.mark in ways[way] for sentence in telling):
                cells[f"the word {word!r} is in"].append(way)
    if cause.own is GONE and cause.memory:
        cells["its memory is in"] += [way for way in STORED if cause.memory.lower() in ways[way]]
    elif cause.own is HIDDEN and cause.memory and cause.scope == "project":
        rest = {way: ways[way].replace(cause.said.lower(), "") for way in outward}
        cells["its proposal is in"] += [way for way in outward if cause.memory.lower() in rest[way]]
    if cause.never_sent and moment not in RESTORED and cause.said.lower() in cause.computer.model.ever_read:
        cells["own words are in"].append("the request of their own job")

    return cells


def empty_ways(cause, ways, moment):
    """No way out may pass by giving nothing."""
    cells = defaultdict(list)
    if moment not in RESTORED:
        similar = cause.similar_memory.lower()
        cells["an approved memory is missing from"] += [w for w in WITH_MEMORIES if similar not in ways.get(w, similar)]
    marks = [sentence.mark for sentence in cause.sentences if sentence.fate is SERVED] + [f"the {cause.topic} draft"]
    cells["every innocent sentence is missing from"] += [
        way for way in WITH_ANY if way in ways and not any(mark in ways[way] for mark in marks)
    ]
    if cause.long and moment == "at-once" and not cause.served_until_decided:
        cells["the exchange before is missing from"] += [
            way for way in ["summary's request"] if f"review the {cause.topic} schema" not in ways[way]
        ]
    if cause.name == "approved" and moment == "at-once":
        cells["its attachment is missing from"] += [way for way in SEARCHES if "as you know" not in ways[way]]
        cells["the control is missing from"] += [way for way in ways if cause.word not in ways[way]]
    return cells


@pytest.fixture(scope="module")
def built():
    return []


@pytest.fixture
def wrong(built, start_computer, request):
    if not built:
        built.append(None)
        tests = [item for item in request.session.items if item.path == request.path]
        selected = {test.callspec.params["cause"] for test in tests}
        built[0] = Table(start_computer(), [cause for cause in causes() if cause.name in selected]).fill()
    assert built[0] is not None, "The home could not be built: see the first of these tests."
    return built[0]


@pytest.mark.timeout(1200)  # the first builds the home, which takes two minutes of CPU time
@pytest.mark.xdist_group("table")  # so that one worker builds the home
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("cause", [cause.name for cause in causes()])
def test_row(wrong, cause, moment):
    if cells := wrong[cause, moment]:
        pytest.fail("\n".join(cells), pytrace=False)
