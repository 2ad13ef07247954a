"""The buttons on a problem with learning."""

from functools import partial

from afterword.domain.review import Origin
from afterword.store.holds import CAPPED, agent_in
from afterword.store.problems import Problem
from afterword.ui.page import Page
from afterword.ui.parts.commands import Offer


def model_offers(page: Page, problem: Problem) -> list[Offer]:
    app = page.app
    about_the_model = problem.cause.startswith("model:")

    async def use_builtin() -> None:
        # A stopped model holds up all its jobs. Any other problem is that of the jobs which failed with it.
        job_ids = await app.queue.held_up(None if about_the_model else problem.title, agent_in(problem.cause))
        await app.queue.use_builtin(job_ids, Origin.WINDOW)

    offers: list[Offer] = []
    if problem.cause != CAPPED:
        offers.append(("Retry all", page.doing(app.queue.retry)))
    if app.models.is_chosen():
        offers.append(("Use the built-in curator for these", page.doing(use_builtin)))
    if problem.cause == CAPPED and page.name != "settings":
        offers.append(("Open Settings", partial(page.shell.show, "settings")))
    return offers
