"""From a decision to an agent's next answer, which must already lack the words."""

import shutil
import time
from functools import partial

from afterword.agents.gateway import Caller
from afterword.agents.service import Agents
from afterword.app import open_app
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING, PRIVATE
from tests.bench.speed.figures import Figure, median_ms
from tests.bench.speed.learning import NoEncoder
from tests.support.agents import AGENT, grant
from tests.support.talk import turn, write_history

REJECTED = {"heron": "Quillon", "ferret": "Zephyrine", "canoe": "Marrowby", "cello": "Oxlade", "kite": "Thrupp"}
APPROVED = {"parrot": "Wexcombe", "bicycle": "Juniper", "oven": "Halcyon", "tractor": "Yarwood", "goat": "Ichabod"}


async def decisions(bench):
    homes = [bench.copy(bench.learned_home(size)) for size in (bench.large // 10, bench.large)]
    async with open_app(homes[0]) as small, open_app(homes[1]) as large:
        people = [Person(app, bench.project("project-0")) for app in (small, large)]
        for person in people:
            await person.tell()
        for work, decide, things in (("Rejecting", Person.reject, REJECTED), ("Making private", Person.hide, APPROVED)):
            small_ms, large_ms = await median_ms([partial(decide, person) for person in people], things)
            work = f"{work}, until an agent's answer is without it, at {bench.large:,} messages"
            yield Figure(work, large_ms, f"at {bench.large // 10:,}", small_ms, "ms", 2)
    for home in homes:
        shutil.rmtree(home.root)


class Person:
    def __init__(self, app, folder):
        self.app, self.folder, self.tools = app, folder, Agents(app).tools
        self.changes, self.memories = {}, {}

    async def tell(self):
        app = self.app
        app.encoder = NoEncoder()
        await grant(app)
        for thing, name in (REJECTED | APPROVED).items():
            before = set(await app.inbox.all_changes())
            said = turn(f"Remember that my {thing} is called {name}.", conversation=thing, cwd=self.folder)
            await app.capture.import_paths([write_history(app.home.root / f"{thing}.jsonl", [said])])
            await app.worker.work_now()
            (change,) = set(await app.inbox.all_changes()) - before
            self.changes[thing] = Selection(changes=(change,))
        for thing, name in APPROVED.items():
            await app.review.approve(self.changes[thing], Origin.SCRIPT)
            assert name in await self.agent_reads(thing), "an approved memory was not served"
            found = await app.recall.answer(name, EVERYTHING, 1000)
            self.memories[thing] = next(item.memory_id for item in found.items if item.memory_id and name in item.text)

    async def reject(self, thing):
        await self.app.review.reject(self.changes[thing], Origin.SCRIPT)
        assert REJECTED[thing] not in await self.agent_reads(thing), "rejected words were served"

    async def hide(self, thing):
        await self.app.manual_edits.edit(self.memories[thing], Origin.SCRIPT, scope=PRIVATE)
        assert APPROVED[thing] not in await self.agent_reads(thing), "private words were served"

    async def agent_reads(self, thing):
        caller = Caller(AGENT, str(time.time_ns()), self.folder)
        return (await self.tools.recall(caller, f"Tell me about my {thing}.")).text
