"""connect, disconnect, sync, account."""

import asyncio
from dataclasses import replace
from pathlib import Path

import click

from afterword.accounts.addresses import parse_server
from afterword.accounts.reports import AccountState
from afterword.accounts.service import SigningIn
from afterword.app import App
from afterword.cli.commands import Command, Group, options, origin, project_at
from afterword.cli.paths import TypedPath
from afterword.cli.reports import Report, ask, error_json, progress, say
from afterword.domain.errors import AfterwordError, UsageError
from afterword.domain.review import Origin
from afterword.domain.time import minute_label, to_iso
from afterword.store.accounts import AGENTS_GET, HISTORY_WARNING, WITHHELD_WARNING, AgentAccess, Choices, Share
from afterword.system.browser import open_in_browser
from afterword.system.stdin import stdin_lines
from afterword.text.display import counted

_FOR_AGENTS = "To change that, run `afterword account set --agents matching`."
_SHARES = click.Choice([share.value for share in Share])


_choice_options = options(
    click.option("--share", type=_SHARES, help="What is sent. `all` is personal and every project, never private."),
    click.option(
        "--project",
        "projects",
        multiple=True,
        type=TypedPath(),
        metavar="DIR",
        help="Share this project too. Repeat it for more.",
    ),
    click.option(
        "--agents",
        type=click.Choice([access.value for access in AgentAccess]),
        help="Which agents get the account's memories and pages. `matching` keeps a project's pages to that project.",
    ),
)


@click.command(cls=Command)
@click.argument("url")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@_choice_options
async def connect(
    app: App, url: str, no_browser: bool, share: str | None, projects: tuple[Path, ...], agents: str | None
) -> Report:
    """Sign in to a Context Use server.

    Nothing is shared, and no agent gets what it holds, unless you say so. Signing in again keeps your choices.
    With the browser on another computer, paste the address at which it ends up.
    """
    server, before = parse_server(url), await app.accounts.current()
    kept = before.choices if before and before.server == server else None
    say(HISTORY_WARNING)
    if before and not kept:
        say(f"This takes the place of {before.host}, which keeps what it has.")
    if kept is None and share is None and not projects and origin() is Origin.TERMINAL:
        share = ask(click.prompt, "What should be shared", type=_SHARES, default=Share.NONE.value, err=True)
    if kept is None and agents is None and origin() is Origin.TERMINAL:
        say(WITHHELD_WARNING)
        if ask(click.confirm, "May your agents get the account's memories and pages?", err=True):
            agents = AgentAccess.MATCHING
    choices = await _chosen(app, kept or Choices(), share, projects, agents)
    async with app.accounts.signing_in(server, choices, origin()) as sign_in:
        opened = not no_browser and open_in_browser(sign_in.url)
        say("Sign in in your browser. If none opens, use this address:" if opened else "Open this address to sign in:")
        say(sign_in.url)
        await _finish(sign_in, or_paste=no_browser or origin() is Origin.TERMINAL)
    return Report(
        account_json(await app.accounts.state()),
        f"Connected to {server}, sharing {choices.shared}. Agents get {AGENTS_GET[choices.agents]}.",
        f"{WITHHELD_WARNING} {_FOR_AGENTS}" if choices.agents is AgentAccess.NONE else "",
        "The app syncs by itself; `afterword sync` does it now. Change your choices with `afterword account set`.",
    )


@click.command(cls=Command)
async def disconnect(app: App) -> Report:
    """Sign out of the account. What was sent stays there, and what came from it leaves this computer."""
    farewell = await app.accounts.disconnect(origin())
    if farewell is None:
        return Report({"connected": False, "server": None, "revoked": False, "unsent": 0}, "No account is connected.")
    server, unsent = farewell.server, farewell.unsent
    return Report(
        {"connected": False, "server": server, "revoked": farewell.revoked, "unsent": unsent},
        f"Disconnected from {server}.",
        "" if farewell.revoked else "The server could not be told. Revoke Afterword in its settings as well.",
        f"Not sent: {counted(unsent, 'change')}. Connect to it again to send the rest." if unsent else "",
    )


@click.command(cls=Command)
async def sync(app: App) -> Report:
    """Send the outbox and read the account now."""
    await app.attachment_reader.catch_up(progress)
    done = await app.accounts.sync(progress)
    state = await app.accounts.state()
    withheld = state.received if state and state.account.choices.agents is AgentAccess.NONE else 0
    for error in done.errors:
        say(f"afterword: {error}")
    return Report(
        {
            "pages_written": done.pages_written,
            "pages_read": done.pages_read,
            "uploaded": done.uploaded,
            "forgotten": done.forgotten,
            "waiting": done.waiting,
            "problems": list(map(error_json, done.errors)),
        },
        done.summary,
        f"No agent gets the {counted(withheld, 'memory', 'memories')} from your other computers. {_FOR_AGENTS}"
        if withheld
        else "",
        failed=bool(done.waiting or done.errors),
    )


@click.group(cls=Group, invoke_without_command=True)
async def account(app: App) -> Report:
    """Show the account, or change what it gets and who reads it."""
    return _account_report(await app.accounts.state())


@account.command("set")
@_choice_options
async def set_choices(app: App, share: str | None, projects: tuple[Path, ...], agents: str | None) -> Report:
    """Change what is shared, or which agents get what the account holds.

    --share starts the list of projects afresh. What is no longer shared leaves the server's pages at the next sync.
    """
    if not (share or projects or agents):
        raise UsageError("Give --share, --project or --agents.")
    current = await app.accounts.current()
    choices = await _chosen(app, current.choices if current else Choices(), share, projects, agents)
    await app.accounts.choose(choices, origin())
    if projects or share not in (None, Share.NONE):
        say(HISTORY_WARNING)
    return _account_report(await app.accounts.state())


@account.command()
@click.argument("page")
async def allow(app: App, page: str) -> Report:
    """Let the next sync change a published page."""
    await app.accounts.answer(page, origin(), allow=True)
    return Report({"page": page, "allowed": True}, f"The next sync changes {page}.")


@account.command()
@click.argument("page")
async def refuse(app: App, page: str) -> Report:
    """Leave a page alone for as long as it is published."""
    await app.accounts.answer(page, origin(), allow=False)
    return Report({"page": page, "allowed": False}, f"{page} stays as it is. New memories go on another page.")


def account_json(state: AccountState | None) -> dict[str, object]:
    if state is None:
        return {"connected": False, "server": None}
    found, choices = state.account, state.account.choices
    return {
        "connected": not found.signed_out,
        "server": found.server,
        "share": choices.share,
        "projects": [project.folder for project in choices.projects],
        "agents": choices.agents,
        "synced_at": to_iso(found.synced_at),
        "waiting": state.waiting,
        "shared": state.shared,
        "received": state.received,
        "cached_pages": state.cached_pages,
        "published_pages": {"asking": state.asking, "refused": state.refused},
    }


def _account_report(state: AccountState | None) -> Report:
    if state is None:
        return Report(account_json(None), "No account is connected. See `afterword connect --help`.")
    found = state.account
    lines = {
        "Server": f"{found.server}, {state.condition}",
        "Sharing": found.choices.shared,
        "Agents get": AGENTS_GET[found.choices.agents],
        "Contents": state.contents,
        "Synced": minute_label(found.synced_at) or "not yet",
        "Left alone": ", ".join(state.refused),
    }
    return Report(
        account_json(state),
        *(f"{name:<12}{value}" for name, value in lines.items() if value),
        *(
            f"\nThe page {page} is published, and has changes waiting.\n"
            f"Run `afterword account allow {page}` or `afterword account refuse {page}`."
            for page in state.asking
        ),
    )


async def _chosen(
    app: App, choices: Choices, share: str | None, folders: tuple[Path, ...], agents: str | None
) -> Choices:
    if share:
        choices = replace(choices, share=Share(share), projects=())
    projects = [*choices.projects, *[await project_at(app, folder) for folder in folders]]
    return Choices(choices.share, tuple(dict.fromkeys(projects)), AgentAccess(agents or choices.agents))


async def _finish(sign_in: SigningIn, *, or_paste: bool) -> None:
    if not or_paste:  # a script's stdin may be meant for its next command
        return await sign_in.finish()
    say("If the browser is on another computer, its last page will fail to load. Paste that page's address here.")
    pasting = asyncio.create_task(_take_pastes(sign_in))
    try:
        await sign_in.finish()
    finally:
        pasting.cancel()


async def _take_pastes(sign_in: SigningIn) -> None:
    async for line in stdin_lines():
        try:
            if line:
                await sign_in.paste(line)
                return
        except AfterwordError as error:
            say(str(error))
