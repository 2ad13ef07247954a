"""What a sync's end means: when to try again, and what the person is told. Each cause is told once."""

from afterword.accounts.addresses import readable_id
from afterword.accounts.errors import RefusedError, SignedOutError, SignInMissingError
from afterword.domain.errors import AfterwordError
from afterword.domain.time import MINUTE, SECOND, now
from afterword.store import accounts
from afterword.store.accounts import Account, account_in_use
from afterword.store.database import Queries, Transaction
from afterword.store.problems import Problem, clear_problem, raise_problem
from afterword.system.chores import Backoff
from afterword.text.display import counted

SIGNED_OUT = "account:signed-out"
FAILING = "account:failing"
REFUSED = "account:refused"
PUBLISHED = "account:published"

BACKOFF = Backoff(15, 900)  # the count is stored with the account, so that it outlasts a restart
REPORT_AFTER = 30 * MINUTE
_LEAST_FAILURES = 4  # one failure before a night's sleep and one after it have not lasted


async def note_success(tx: Transaction, account: Account, refusal: RefusedError | None) -> None:
    """`account` is as it was when the outbox was last read."""
    if not await account_in_use(tx, account.id):
        return
    await accounts.note_synced(tx, account, now())
    await clear_problem(tx, SIGNED_OUT)
    await clear_problem(tx, FAILING)
    await _set_problem(tx, REFUSED, refusal)
    await ask_about_published(tx, account)


async def note_failure(tx: Transaction, account: Account, error: AfterwordError) -> None:
    current = await account_in_use(tx, account.id)
    if current is None:
        return
    failures, since = current.failures + 1, current.failing_since or now()
    delay = int(BACKOFF.after(failures) * SECOND)
    await accounts.note_failures(tx, account.id, failures, since, now() + delay)
    if not isinstance(error, SignedOutError):
        if failures >= _LEAST_FAILURES and now() - since >= REPORT_AFTER:
            await _set_problem(tx, FAILING, error)
    elif current.changes == account.changes:  # or else the person may have reconnected meanwhile
        await clear_problem(tx, FAILING)
        await _set_problem(tx, SIGNED_OUT, error)
        if not isinstance(error, SignInMissingError):
            await accounts.end_connection(tx, account.id, "signed_out")


async def clear_problems(tx: Transaction) -> None:
    for cause in (SIGNED_OUT, FAILING, REFUSED, PUBLISHED):
        await clear_problem(tx, cause)


async def ask_about_published(tx: Transaction, account: Account) -> None:
    await _set_problem(tx, PUBLISHED, await question_about_published(tx, account))


async def question_about_published(db: Queries, account: Account) -> AfterwordError | None:
    if not (pages := await pages_with_consent(db, account, "asked")):
        return None
    return AfterwordError(
        f"Afterword has changes for {counted(len(pages), 'published page')} on {account.host}.",
        "Allow or refuse them under Settings ▸ Account, or see `afterword account`.",
    )


async def pages_with_consent(db: Queries, account: Account, consent: str) -> tuple[str, ...]:
    addresses = await db.column(
        "SELECT address FROM account_pages WHERE account_id = ? AND consent = ? ORDER BY 1", (account.id, consent)
    )
    return tuple(map(readable_id, addresses))


async def _set_problem(tx: Transaction, cause: str, error: AfterwordError | None) -> None:
    if error:
        await raise_problem(tx, Problem(cause, error.title, error.action, "accounts"))
    else:
        await clear_problem(tx, cause)
