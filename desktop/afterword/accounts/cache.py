"""Copies of what others wrote on the server, in the archive, so that search and recall have them offline too."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from afterword.accounts.addresses import SCHEME
from afterword.accounts.projects import projects_by_mark
from afterword.domain.scope import PERSONAL, PRIVATE, Project, Scope
from afterword.domain.time import DAY, Moment, from_datetime
from afterword.store import account_pages
from afterword.store.accounts import Account, AgentAccess
from afterword.store.archive import move_passages, put_document, remove_documents
from afterword.store.database import Queries, Transaction
from afterword.text.digests import digest
from afterword.text.display import one_line, printable

if TYPE_CHECKING:  # the tray app uses this module too
    from afterword.accounts.context import SyncContext
    from afterword.accounts.lines import Line
    from afterword.accounts.schemas import Page


@dataclass(frozen=True, slots=True)
class Piece:
    """A document of its own: a dated line that is no memory, such as a file's, or the rest of a page."""

    text: str
    said_at: Moment | None
    # Prose has only its page's date, so it may be older than anything that was forgotten.
    exactly_dated: bool = False
    period: str = ""

    @classmethod
    def of(cls, line: Line) -> Piece:
        return cls(line.statement, replace(line, tag=None).said_at, line.is_intact, line.period)

    def address(self, page: Page) -> str:
        """Prose keeps its address, and its date, while only the lines around it change."""
        return f"{page.address}#{digest(page.title, self.text, self.period, self.exactly_dated and self.said_at)}"

    def cleaned(self, sync: SyncContext) -> str:
        # The other computer's day may have begun before ours.
        said_at = self.said_at - DAY if self.exactly_dated and self.said_at is not None else None
        text = sync.masker.mask(sync.tombstones.scrub(printable(self.text), said_at))
        return f"{text} ({self.period})" if text and self.period else text


async def cache_page(
    tx: Transaction, sync: SyncContext, account: Account, page: Page, mark: str, lines: list[Line]
) -> None:
    """These lines and the prose. Pieces that have not changed stay, and so keep their place in the search index."""
    pieces = list(map(Piece.of, lines))
    if prose := page.text.prose:
        pieces.append(Piece("\n".join([page.title, *prose]), from_datetime(page.updated_at)))
    wanted = {piece.address(page): piece for piece in pieces}
    held = set(await _documents_of(tx, page.address))
    await remove_documents(tx, held - wanted.keys())
    if new := [address for address in wanted if address not in held and not sync.tombstones.covers_document(address)]:
        scope = _scope(account, mark, await projects_by_mark(tx) if mark else {})
        # Inside the transaction, so that nothing can be forgotten between the scrubbing and the storing.
        title = one_line(Piece(page.title, None).cleaned(sync))
        for address in new:
            if text := wanted[address].cleaned(sync):
                at = wanted[address].said_at
                await put_document(tx, address, origin=account.host, title=title, text=text, scope=scope, said_at=at)


async def uncache_page(tx: Transaction, page: str) -> None:
    await remove_documents(tx, await _documents_of(tx, page))


async def uncache_all(tx: Transaction) -> None:
    await remove_documents(tx, await tx.column("SELECT address FROM documents WHERE address GLOB ?", (f"{SCHEME}*",)))
    await account_pages.read_all_again(tx)


async def rescope(tx: Transaction, account: Account) -> None:
    """After the person's choice or the projects have changed. It needs no server, so it takes effect at once."""
    projects = await projects_by_mark(tx)
    for mark, kind, project_id, passages in await tx.all(
        """SELECT a.project, p.scope, p.project_id, json_group_array(p.id) FROM account_pages a
           JOIN documents d ON d.address > a.address || '#' AND d.address < a.address || '$'
           JOIN passages p ON p.document_id = d.id WHERE a.account_id = ? GROUP BY 1, 2, 3""",
        (account.id,),
    ):
        scope = _scope(account, mark, projects)
        if (kind, project_id) != (scope.kind, scope.project_id):
            await move_passages(tx, json.loads(passages), scope)


async def count_cached(db: Queries) -> int:
    query = "SELECT count(DISTINCT substr(address, 1, instr(address, '#'))) FROM documents WHERE address GLOB ?"
    return int(await db.value(query, (f"{SCHEME}*",)))


def _scope(account: Account, mark: str, projects: dict[str, Project]) -> Scope:
    access = account.choices.agents
    if access is AgentAccess.NONE:
        return PRIVATE
    return PERSONAL if access is AgentAccess.ALL or not mark else Scope.of(projects.get(mark))


async def _documents_of(db: Queries, page: str) -> list[str]:
    return await db.column("SELECT address FROM documents WHERE address > ? AND address < ?", (f"{page}#", f"{page}$"))
