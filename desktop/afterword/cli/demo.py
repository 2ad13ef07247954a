"""demo."""

import asyncio

import click

from afterword.app import App, open_app
from afterword.cli.commands import Command, wants_json
from afterword.cli.demo_home import fill_demo_home, project_folder, throwaway_home
from afterword.cli.jobs import quotes_behind
from afterword.cli.json_output import job_json, memory_json
from afterword.cli.reports import Report, Table, say
from afterword.domain.review import Change, Origin, Selection
from afterword.domain.scope import Reach
from afterword.domain.time import day_label
from afterword.system.display import has_display, is_visible_platform
from afterword.system.paths import Home
from afterword.text.display import counted

_QUESTIONS = (("trailmap", "Is the user allergic to anything?"), ("bakery-orders", "test_invoice_number is flaky"))
_BUDGET = 100


@click.command(cls=Command)
@click.option("--terminal", is_flag=True, help="Give the tour here, even if there is a display.")
def demo(terminal: bool) -> Report | None:
    """Try Afterword on sample conversations.

    It runs in a throwaway home, reads none of your own conversations, and leaves nothing behind.
    """
    with throwaway_home() as home:
        if terminal or wants_json() or not (has_display() and is_visible_platform()):
            return asyncio.run(_tour_in(home))
        from afterword.ui.launch import launch

        say("The demo is opening in a window. Close it to end the demo; nothing in it is kept.")
        say("It calls no model: the correction and the lesson in its inbox come from a sample answer.")
        launch(home, fill_demo_home)
        return None


async def _tour_in(home: Home) -> Report:
    async with open_app(home) as app:
        await fill_demo_home(app)
        return await _tour(app)


async def _tour(app: App) -> Report:
    sources = [source for source in await app.capture.sources() if source.enabled]
    conversations, messages = sum(s.conversations for s in sources), sum(s.messages for s in sources)
    jobs = await app.inbox.to_decide()
    changes = [change for job in jobs for change in job.changes]
    approved = await app.review.approve(Selection(changes=tuple(change.id for change in changes)), Origin.TERMINAL)
    memories, attachments = await app.memories.page(), (await app.inbox.waiting()).attachments
    recalls = [await _ask(app, project, question) for project, question in _QUESTIONS]
    data = {
        "conversations": conversations,
        "messages": messages,
        "jobs": [job_json(job) for job in jobs],
        "approved": len(approved.changes),
        "memories": [memory_json(memory) for memory in memories],
        "recalls": recalls,
    }
    return Report(
        data,
        "A tour of Afterword, on sample conversations in a throwaway home.",
        f"\n1. It reads the sources that you turn on. Here: {counted(messages, 'message')} in "
        f"{counted(conversations, 'conversation')} from {' and '.join(source.title for source in sources)}.",
        "\n2. It proposes what is worth keeping, each beside its quote. The correction and the lesson take a model, "
        "such as your own agent; the demo calls none, and uses a sample answer for those. These wait for review:\n",
        Table(("Proposed", "Scope", "Quote"), [_row(change) for change in changes], wrap=("Proposed", "Quote")),
        f"\n3. You decide. The tour approves all {counted(len(approved.changes), 'change')}; "
        f"{counted(attachments, 'attachment')} would need a yes of its own. With earlier ones, the memory is now:\n",
        Table(
            ("Memory", "Scope", "Said"), [(m.text, m.scope.label, day_label(m.said_at)) for m in memories], ("Memory",)
        ),
        "\n4. Any of your agents can recall it: personal memories everywhere, a project's only there.",
        *(f"\nAn agent in {one['project']} asks: {one['query']}\n{one['text']}" for one in recalls),
        "\nThe throwaway home is gone. To begin for real, start `afterword`, or see `afterword sources`.",
    )


async def _ask(app: App, project: str, question: str) -> dict[str, object]:
    reach = Reach.working_in(await app.projects.find(project_folder(app, project)))
    reply = await app.recall.answer(question, reach, _BUDGET)
    return {"project": project, "query": question, "text": reply.text, "tokens": reply.tokens}


def _row(change: Change) -> tuple[str, str, str]:
    replaces = "".join(f"\nReplaces: {old}" for old in change.replaces)
    return change.statement.text + replaces, change.scope.label, quotes_behind(change)
