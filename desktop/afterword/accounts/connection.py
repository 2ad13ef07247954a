"""What follows in the database when the person connects, chooses or disconnects. None of it needs the server."""

from afterword.accounts import cache, outcomes
from afterword.accounts.projects import follow_marks, settle_unseen
from afterword.domain.errors import NotFoundError
from afterword.domain.review import Origin
from afterword.store import account_copies, account_pages, accounts
from afterword.store.accounts import Account, account_in_use
from afterword.store.database import Queries, Transaction
from afterword.store.decisions import record_decision


async def required(db: Queries) -> Account:
    if (account := await account_in_use(db)) is None:
        raise NotFoundError("No account is connected.", "Run `afterword connect URL`.")
    return account


async def rescope(tx: Transaction) -> None:
    """After the person's choices or the projects have changed."""
    await settle_unseen(tx)
    if account := await account_in_use(tx):
        await follow_marks(tx)
        await cache.rescope(tx, account)


async def note_choice(tx: Transaction, verb: str, origin: Origin) -> None:
    account = await required(tx)
    await rescope(tx)
    await record_decision(tx, verb, origin, detail=account.host)


async def end(tx: Transaction, account: Account, origin: Origin) -> None:
    await accounts.end_connection(tx, account.id, "disconnected")
    await cache.uncache_all(tx)
    await account_copies.remove_all(tx)
    await account_copies.drop_vanished(tx)
    await settle_unseen(tx)
    await account_pages.keep_only_ours(tx, account.id)
    await outcomes.clear_problems(tx)
    await record_decision(tx, "disconnected", origin, detail=account.host)
