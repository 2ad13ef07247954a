"""Connects apps to the Context Use stand-in, and gives them things to share."""

import asyncio
import hashlib
import re
import urllib.error
import urllib.request
from datetime import datetime

from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.review import Origin
from afterword.domain.scope import EVERYTHING, PERSONAL, Scope, ScopeKind
from afterword.domain.time import from_datetime
from afterword.privacy.erasing.targets import Target
from afterword.store import memories
from afterword.store.accounts import AgentAccess, Choices, Share
from afterword.store.evidence import add_evidence


def fetch(url):
    """A browser, as far as a sign-in needs one: the status and the text of the page at which it ends."""
    try:
        with urllib.request.urlopen(url, timeout=30) as page:
            return page.status, page.read().decode()
    except urllib.error.HTTPError as page:
        with page:
            return page.status, page.read().decode()


def final_address(url):
    """Where a browser on another computer ends up."""

    class Stay(urllib.request.HTTPRedirectHandler):
        def redirect_request(self, *_):
            return None

    try:
        urllib.request.build_opener(Stay).open(url, timeout=30)
    except urllib.error.HTTPError as redirect:
        with redirect:
            return redirect.headers["location"]


async def connect(app, server, share="all", agents="none", projects=()):
    choices = Choices(Share(share), tuple(projects), AgentAccess(agents))
    async with app.accounts.signing_in(server.url, choices, Origin.SCRIPT) as sign_in:
        page, _ = await asyncio.gather(asyncio.to_thread(fetch, sign_in.url), sign_in.finish())
    return page


async def choose(app, share="all", agents="none", projects=()):
    await app.accounts.choose(Choices(Share(share), tuple(projects), AgentAccess(agents)), Origin.SCRIPT)


async def synced(app):
    """Sync, and check that nothing is left."""
    report = await app.accounts.sync()
    assert (report.errors, report.waiting) == ((), 0)
    return report


def shown(markdown):
    """Without the comments, which a reader does not see."""
    return re.sub(" <!--.*?-->", "", markdown)


def without_line(markdown, word):
    return "".join(line for line in markdown.splitlines(keepends=True) if word not in line)


async def texts(app):
    return sorted(memory.text for memory in await app.memories.page())


def noon(day):
    return from_datetime(datetime.fromisoformat(f"{day}T12:00"))


async def keep(app, *texts, scope=PERSONAL, said="2026-03-01", topic="Home", **fields):
    """Return the last one's id."""
    async with app.database.transaction() as tx:
        for text in texts:
            memory_id = await memories.keep(tx, Statement(text, topic=topic, **fields), scope, said and noon(said))
            await add_evidence(tx, Evidence(EvidenceKind.SAID, text, said and noon(said)), memory_id=memory_id)
    return memory_id


async def forget(app, *memory_ids):
    await app.purge.forget(Target(memories=tuple(memory_ids)), Origin.SCRIPT)


async def attach(app, content, name="plan.png", *, state="approved", scope=PERSONAL):
    """Return the attachment's id."""
    app.attachment_files.put(content)
    row = {"sha256": hashlib.sha256(content).hexdigest(), "name": name, "media_type": "image/png", "size": len(content)}
    where = {"scope": scope.kind, "project_id": scope.project_id, "said_at": noon("2026-03-01")}
    async with app.database.transaction() as tx:
        return await tx.insert("attachments", row | where | {"state": state, "reading": "read"})


async def project_scope(app, folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    if remote:
        (folder / ".git").mkdir(exist_ok=True)
        (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
    return Scope(ScopeKind.PROJECT, await app.projects.ensure(folder))


async def recalled(app, query, reach=EVERYTHING):
    await app.indexer.catch_up()
    return (await app.recall.answer(query, reach, 2000)).text


async def problems(app):
    return [problem.cause for problem in await app.problems.current()]


def files_holding(folder, *secrets):
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [path.name for path, content in contents.items() if any(secret.encode() in content for secret in secrets)]


def tokens_of(server):
    """In pieces too, since the keyring's parts could cut one."""
    issued = [*server.authority.access_tokens, *server.authority.refresh_tokens]
    assert issued
    return [piece for token in issued for piece in (token[:16], token[-16:])]


def address_printed_by(process):
    return next(line.strip() for line in process.stderr if line.startswith("http"))
