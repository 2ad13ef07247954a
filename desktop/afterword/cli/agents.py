"""agents, run."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from afterword.agents.setup.files import Edit, backup_of
from afterword.agents.setup.service import AgentState, Setup
from afterword.app import App, open_app
from afterword.capture.agents import KNOWN
from afterword.cli.commands import Command, Group, options, origin, wants_json
from afterword.cli.paths import TypedPath
from afterword.cli.reports import Report, Table
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.time import minute_label, to_iso
from afterword.store import deliveries
from afterword.store.grants import ARCHIVE_TERMS, ONE_OFF, Grant, Granted, agent_name
from afterword.system.commands import run_in_foreground
from afterword.system.paths import GRANT_VARIABLE, HOME_VARIABLE

_FOLDER = TypedPath(file_okay=False, exists=True, resolve_path=True)
_grant_options = options(
    click.option("--scopes", metavar="LIST", help=f"Any of {','.join(Granted)}. At first: personal,project."),
    click.option(
        "--archive/--no-archive",
        default=None,
        help=f"Whether it reads earlier conversations. At first it does not. {ARCHIVE_TERMS}",
    ),
    click.option("--read-only/--propose", default=None, help="Whether it may propose changes."),
    click.option("--project", type=_FOLDER, metavar="DIR", help="Its project, wherever it works."),
    click.option("--any-project", is_flag=True, help="Undo --project."),
)


@click.group(cls=Group, invoke_without_command=True)
async def agents(app: App) -> Report:
    """List agents, give them memory, or take it away."""
    states = await Setup(app).states()
    rows = [(s.name, s.summary, s.grant.summary if s.grant else "", minute_label(s.last_used)) for s in states]
    question = await app.grants.archive_question()
    return Report(
        {"agents": [_state_json(state) for state in states]},
        Table(("Name", "State", "Grant", "Last used"), rows, wrap=("Grant",)),
        *(state.fault for state in states),
        *(str(state.silence or "") for state in states),
        *map(_wiring_hint, states),
        *map(_source_hint, states),
        f"\n{question.title} {question.action}" if question else "",
        "" if any(state.grant for state in states) else "\nGive one memory with `afterword agents add NAME`.",
    )


@agents.command()
@click.argument("name")
@_grant_options
@click.option(
    "--mailbox",
    type=TypedPath(file_okay=False, resolve_path=True),
    metavar="DIR",
    help="Serve it through this folder, for a sandbox with no socket.",
)
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
async def add(app: App, name: str, dry_run: bool, **choices: Any) -> Report:
    """Grant memory to an agent, and wire it in.

    NAME is one that `afterword agents` lists. Any other name gets a grant, and what to paste into its MCP settings.
    """
    setup, name = Setup(app), agent_name(name)
    grant = _chosen(await app.grants.find(name) or Grant(name), **choices)
    edits = await (setup.plan(grant) if dry_run else setup.add(grant, origin()))
    launch = setup.launch(name)
    if grant.mailbox:
        next_step = f"Mount {grant.mailbox} in its sandbox. It is served while Afterword runs."
    elif known := app.capture.profiles.agents().get(name):
        next_step = known.next_step if edits else "Its settings were already as they should be."
    else:
        next_step = f"Paste this into its MCP settings:\n{launch.snippet}"
    data = {"name": name, "command": launch.command, "env": launch.env, "grant": _grant_json(grant)}
    return Report(
        data | {"files": [_edit_json(edit) for edit in edits], "next_step": next_step},
        *_described(edits, done=not dry_run),
        "Nothing was changed." if dry_run else f"{name} has memory: {grant.summary}.\n{next_step}",
        *(_source_hint(state) for state in await setup.states() if state.name == name),
        "" if dry_run or grant.archive or choices["archive"] is False else _archive_hint(name),
    )


@agents.command()
@click.argument("name")
async def remove(app: App, name: str) -> Report:
    """Revoke an agent's grant, and take Afterword out of its settings."""
    setup, name = Setup(app), agent_name(name)
    revoked, edits = await setup.remove(name, origin())
    if name not in app.capture.profiles.agents() and not await app.grants.was_decided(name):
        raise NotFoundError(f"{name} has no grant.", "Run `afterword agents` to see those that have.")
    return Report(
        {"name": name, "revoked": revoked, "files": [_edit_json(edit) for edit in edits]},
        *_described(edits, done=True),
        f"{name} gets no more memory." if revoked else f"{name} had no grant.",
    )


@agents.command("grant")
@click.argument("name")
@_grant_options
async def change_grant(app: App, name: str, **choices: Any) -> Report:
    """Show or change what an agent may do. A change holds from its next request on."""
    setup = Setup(app)
    grant = _chosen(await setup.grant_of(name := agent_name(name)), **choices)
    await setup.change(grant, origin())
    return Report(
        {"name": name, "grant": _grant_json(grant)},
        f"{name}: {grant.summary}.",
        f"Project: {grant.folder}" if grant.folder else "",
        f"Mailbox: {grant.mailbox}" if grant.mailbox else "",
    )


@agents.command()
@click.argument("reply", type=click.Choice(["yes", "no"], case_sensitive=False))
async def answer(app: App, reply: str) -> Report:
    """After an upgrade, say whether the agents that could read conversations still may.

    Until you answer, they get memories only.
    """
    names = await app.grants.answer_archive_question(allowed := reply == "yes", origin())
    return Report(
        {"agents": names, "archive": allowed},
        f"{', '.join(names)} may {'' if allowed else 'not '}read earlier conversations."
        if names
        else "No agent waits for an answer. Change one with `afterword agents grant NAME --archive` or `--no-archive`.",
    )


@agents.command()
@click.argument("name")
@click.option("--limit", type=click.IntRange(1, deliveries.KEPT_PER_AGENT), default=5, show_default=True)
async def received(app: App, name: str, limit: int) -> Report:
    """Show exactly what an agent was sent, the latest first."""
    found = await deliveries.recent(app.database, name := agent_name(name), limit)
    listed = [{"at": to_iso(d.at), "occasion": d.occasion, "tokens": d.tokens, "text": d.text} for d in found]
    return Report(
        {"name": name, "received": listed},
        "\n\n".join(f"{minute_label(d.at)}, {d.occasion}, {d.tokens:,} tokens\n{d.text}" for d in found)
        or f"{name} has received nothing.",
    )


@click.command(cls=Command, context_settings={"allow_interspersed_args": False})
@_grant_options
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
async def run(command: Sequence[str], **choices: Any) -> None:
    """Run a command with a one-off grant, which ends when it does.

    The grant is in its environment, and takes the place of any that its agent has. It exits with the command's code.
    """
    if not (program := shutil.which(command[0])):
        raise NotFoundError(f"There is no command {command[0]!r}.", "Check its name, or give its full path.")
    _refuse_background_service(program, command[1:])
    grant = _chosen(Grant(ONE_OFF), **choices)
    in_process = {name: value for agent in KNOWN.values() for name, value in agent.one_off.items()}
    async with open_app() as app, app.grants.one_off(grant, origin()) as token:
        environment = {**os.environ, **in_process, GRANT_VARIABLE: token, HOME_VARIABLE: str(app.home.root)}
        code = await run_in_foreground([program, *command[1:]], environment)
    Report({"exit_code": code}).show(wants_json())
    click.get_current_context().exit(code)


def _refuse_background_service(program: str, arguments: Sequence[str]) -> None:
    """A running service does not see the token, and would get the agent's own grant, which may be wider."""
    for agent in KNOWN.values():
        if agent.program == Path(program).stem and (flag := agent.one_off_flag) and flag not in arguments:
            usage = subprocess.run([program, "--help"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
            if flag.encode() in usage.stdout + usage.stderr:
                raise UsageError(
                    f"{agent.title} would use its background service, which does not see this grant.",
                    f"Add {flag} to its command.",
                )


def _chosen(
    grant: Grant,
    scopes: str | None,
    archive: bool | None,
    read_only: bool | None,
    project: Path | None,
    any_project: bool,
    mailbox: Path | None = None,
) -> Grant:
    """What was not chosen stays as it is."""
    if project and any_project:
        raise UsageError("Give only one of --project and --any-project.")
    return replace(
        grant,
        scopes=grant.scopes if scopes is None else _scopes(scopes),
        archive=grant.archive if archive is None else archive,
        propose=grant.propose if read_only is None else not read_only,
        folder=None if any_project else project or grant.folder,
        mailbox=mailbox or grant.mailbox,
    )


def _scopes(typed: str) -> frozenset[Granted]:
    try:
        return frozenset(Granted(name.strip()) for name in typed.lower().split(","))
    except ValueError:
        raise UsageError(f"{typed!r} is not a list of scopes.", f"Choose from {','.join(Granted)}.") from None


def _described(edits: Sequence[Edit], *, done: bool) -> list[str]:
    blocks = []
    for edit in edits:
        blocks.append(f"{edit.verb.capitalize()}d {edit.path}" if done else f"Would {edit.verb} {edit.path}")
        blocks.append("" if edit.is_plugin else edit.diff)
        blocks.append(f"Backed up as {backup_of(edit.path)}" if done and edit.backup is not None else "")
    return blocks


def _archive_hint(name: str) -> str:
    return f"To let it read earlier conversations too, run `afterword agents grant {name} --archive`. {ARCHIVE_TERMS}"


def _wiring_hint(state: AgentState) -> str:
    is_pasted = state.grant and state.grant.by_hand and not state.grant.mailbox
    return f"Afterword can now set up {state.title} itself: run `afterword agents add {state.name}`." * bool(is_pasted)


def _source_hint(state: AgentState) -> str:
    return f"To learn from {state.title} too, run `afterword sources on {state.name}`." if state.unread else ""


def _edit_json(edit: Edit) -> dict[str, object]:
    backup = None if edit.backup is None else str(backup_of(edit.path))
    return {"path": str(edit.path), "action": edit.verb, "diff": edit.diff, "backup": backup}


def _grant_json(grant: Grant) -> dict[str, object]:
    return {
        "scopes": grant.ordered_scopes,
        "archive": bool(grant.archive),
        "read_only": not grant.propose,
        "project": str(grant.folder) if grant.folder else None,
        "mailbox": str(grant.mailbox) if grant.mailbox else None,
    }


def _state_json(state: AgentState) -> dict[str, object]:
    return {
        "name": state.name,
        "installed": state.installed,
        "wired": state.wired,
        "silent": state.silent,
        "asking": state.asking,
        "grant": _grant_json(state.grant) if state.grant else None,
        "last_used": to_iso(state.last_used),
    }
