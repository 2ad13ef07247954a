"""status, pause, resume."""

import asyncio

import click

from afterword.app import App
from afterword.cli.account import account_json
from afterword.cli.commands import Command, origin
from afterword.cli.curator import curator_json, curator_line
from afterword.cli.reports import Report
from afterword.domain.review import JobState
from afterword.store import open_requests
from afterword.store.pauses import Pause
from afterword.store.problems import Problem
from afterword.system import channel
from afterword.system.paths import Home
from afterword.text.display import counted

_PAUSES = {
    None: "Reading and learning go on.",
    Pause.PLAIN: "Paused. Afterword catches up when you resume.",
    Pause.PRIVATE: "Paused privately. What you say until you resume is never captured.",
}
_SETTLED = (JobState.REVIEW, JobState.DONE, JobState.REJECTED)
_HUNG = Problem(
    "app:hung", "The app is running but does not answer, so agents' hooks get nothing.", "End it, and start it again."
)


@click.command(cls=Command)
async def status(app: App) -> Report:
    """Health at a glance."""
    health = await app.health()
    waiting = health.waiting
    state = await asyncio.to_thread(channel.state_of_app, app.home)
    passing = await asyncio.to_thread(_problems_of_app, app.home) if state == channel.RUNNING else []
    hung = [_HUNG] if state == channel.NOT_ANSWERING else []
    problems = list({problem.cause: problem for problem in (*hung, *passing, *health.problems)}.values())
    sources = [source.name for source in await app.capture.sources() if source.enabled]
    search = await app.indexer.state()
    account = await app.accounts.state()
    unbatched = await app.queue.count_unbatched()
    busy = [
        f"{count:,} {'waiting for your consent' if name == JobState.CONSENT else name}"
        for name, count in health.jobs.items()
        if count and name not in _SETTLED
    ]
    busy += [f"{counted(unbatched, 'message')} not in a job yet"] if unbatched else []
    stretches = await open_requests.stretches(app.database)
    lines = {
        "App": state + (f". {_PAUSES[health.pause]}" if health.pause else ""),
        "Sources": ", ".join(sources) or "none. Turn one on with `afterword sources on NAME`.",
        **({"Not kept": _off_record(stretches)} if stretches else {}),
        "Memories": f"{health.memories:,}",
        "To review": f"{counted(waiting.changes, 'change')}, {counted(waiting.attachments, 'attachment')}",
        "Queue": ", ".join(busy) or "empty",
        "Curator": await curator_line(app),
        "Search": search.summary,
        "Account": account.summary if account else "none",
        "Data": str(app.home.root),
    }
    return Report(
        {
            "paused": health.pause is not None,
            "private_pause": health.pause is Pause.PRIVATE,
            "off_record": [{"source": source, "conversation": name} for source, name in stretches],
            "running": state != channel.NOT_RUNNING,
            "sources": sources,
            "jobs": health.jobs,
            "new_messages": unbatched,
            "waiting": {"changes": waiting.changes, "attachments": waiting.attachments, "sending": waiting.sending},
            "memories": health.memories,
            "curator": await curator_json(app),
            "search": {"mode": search.mode, "summary": search.summary},
            "account": account_json(account),
            "problems": [{"title": problem.title, "action": problem.action} for problem in problems],
            "home": str(app.home.root),
        },
        *(f"{name:<11}{value}" for name, value in lines.items()),
        *(f"\nProblem: {problem.title}\n         {problem.action}" for problem in problems),
    )


def _off_record(stretches: list[tuple[str, str]]) -> str:
    sources = ", ".join(sorted({source for source, _ in stretches}))
    return f"{counted(len(stretches), 'conversation')} off the record ({sources}). Say “back on the record” there."


def _problems_of_app(home: Home) -> list[Problem]:
    try:
        reply = channel.request(home, "problems", timeout=channel.PING_SECONDS)
    except OSError:
        return []
    return [Problem(**fields) for fields in reply.get("result", ())]


@click.command(cls=Command)
@click.option("--private", is_flag=True, help="Never capture what is said until you resume.")
async def pause(app: App, private: bool) -> Report:
    """Stop capture, learning and sending. Recall goes on."""
    await app.pauses.pause(origin(), private=private)
    return await _pause_report(app)


@click.command(cls=Command)
async def resume(app: App) -> Report:
    """End a pause, and catch up."""
    await app.pauses.resume(origin())
    return await _pause_report(app)


async def _pause_report(app: App) -> Report:
    current = await app.pauses.current()
    return Report({"paused": current is not None, "private_pause": current is Pause.PRIVATE}, _PAUSES[current])
