"""Every call to a model goes through here, so all share the checks of consent, the daily cap and the stops."""

import asyncio
import logging
import os
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from afterword.capture.profiles import Profiles
from afterword.domain.addresses import Address, parse_address
from afterword.domain.errors import AfterwordError, LearningError, SettingsError, UsageError
from afterword.domain.time import SECOND, local_day, now, start_of
from afterword.learning.models.addresses import local_ollama, usual_url
from afterword.learning.models.consent import OWN_AGENT, CallContext, consent_destination, is_allowed
from afterword.learning.models.errors import (
    AGAIN,
    BusyError,
    CappedError,
    HeldError,
    SetupError,
    UnansweredError,
    WithdrawnError,
)
from afterword.learning.models.headless import HeadlessModel, own_agent_of
from afterword.learning.models.keys import Keys
from afterword.learning.models.own_agents import AGENTS, OWN_AGENT_KIND, model_named_for
from afterword.learning.models.protocol import Answer, LanguageModel, Request, compact, likely_tokens
from afterword.learning.models.reading import Result, read_answer
from afterword.store import holds, spending
from afterword.store.database import EACH, Database, Transaction, each
from afterword.store.pauses import Pauses
from afterword.store.problems import Problem, clear_problem, raise_problem
from afterword.store.spending import Usage
from afterword.system.options import (
    ATTEMPT_SECONDS,
    CONTEXT_TOKENS,
    CURATOR_KIND,
    CURATOR_MODEL,
    CURATOR_URL,
    DAILY_TOKENS,
)
from afterword.system.paths import Home
from afterword.system.places import HOME
from afterword.system.programs import find_program
from afterword.system.settings import Settings
from afterword.text.display import counted

if TYPE_CHECKING:
    from afterword.learning.models.web import ServerModel

log = logging.getLogger(__name__)

SERVER_KINDS = ("openai", "anthropic")

_LISTING_SECONDS = 10


class Models:
    def __init__(self, home: Home, database: Database, settings: Settings) -> None:
        self.keys = Keys(home, database)
        self._database = database
        self._settings = settings
        self._kept = lru_cache(maxsize=1)(self._at_server)  # it remembers what its server's replies have shown

    def chosen(self) -> LanguageModel | None:
        """The one model for all work. None for the built-in curator, and when each agent learns its own."""
        get = self._settings.get
        kind, name, context = get(CURATOR_KIND), get(CURATOR_MODEL).strip(), get(CONTEXT_TOKENS)
        if kind in AGENTS:
            return AGENTS[kind](name, context)  # anew, since its own settings may have changed
        if kind in SERVER_KINDS and (address := self.address()):
            return self._kept(kind, address, name, context)
        return None

    def own_agents(self) -> dict[str, HeadlessModel]:
        """Each agent's model as it is set up now, by source. Empty unless `own-agent` is chosen."""
        return self.as_own_agents() if self._settings.get(CURATOR_KIND) == OWN_AGENT_KIND else {}

    def as_own_agents(self) -> dict[str, HeadlessModel]:
        """What `own-agent` uses, or would use."""
        name, context = self._settings.get(CURATOR_MODEL).strip(), self._settings.get(CONTEXT_TOKENS)
        profiles, models = Profiles(self._settings), []
        for agent, kind in AGENTS.items():
            make = partial(kind, model_named_for(agent, name), context, own=True)
            models.append(make(unset=frozenset(profiles.taken(agent, os.environ))))
            models += [make(further=p) for p in profiles.all().values() if p.agent.name == agent and p.variable != HOME]
        return {model.agent: model for model in models}

    def is_chosen(self) -> bool:
        """Whether the person wants a model, even if its settings are wrong."""
        try:
            return self._settings.get(CURATOR_KIND) != "builtin"
        except SettingsError:
            return True

    def destination(self) -> str | None:
        """Where text would go, if that is another computer."""
        if self._settings.get(CURATOR_KIND) == OWN_AGENT_KIND:
            return OWN_AGENT
        model = self.chosen()
        return model.destination if model and model.leaves_computer else None

    def address(self) -> Address | None:
        """The address of the server that the settings name, if any."""
        url = self._settings.get(CURATOR_URL) or usual_url(self._settings.get(CURATOR_KIND))
        try:
            return parse_address(url) if url else None
        except UsageError as error:
            raise SettingsError(error.title, error.action) from None

    async def set_key(self, key: str) -> str:
        """Store it for the server that is chosen now, or remove that server's if it is empty. Returns the server."""
        if (address := self.address()) is None:
            raise UsageError(
                "A key is kept for one server, and none is chosen.", "Set curator.kind and curator.url first."
            )
        await (self.keys.set(address.origin, key) if key else self.keys.remove(address.origin))
        async with self._database.transaction() as tx:
            await holds.lift(tx)
        return address.origin

    async def ask(
        self, model: LanguageModel, request: Request, read: Callable[[object], Result], call: CallContext
    ) -> Result:
        """`read` takes the answer's JSON, and raises ValueError if it is not in the schema.

        Raises WithdrawnError without consent, HeldError when no job can be served now, and else LearningError.
        """
        if model not in self._in_use() or await Pauses(self._database).current():
            raise WithdrawnError("The model was changed, or Afterword was paused.")
        if model.leaves_computer and not await is_allowed(self._database, call, consent_destination(model)):
            raise WithdrawnError(f"Nothing allows this to go to {model.destination}.")
        await self.require_room(model, request.tokens, job_waits=call.job_id is not None)
        setup = self._setup(model)
        try:
            answer = await self._call(model, request, call)
        except SetupError as error:
            raise await self.stop(model, error, setup) from None
        except BusyError as error:
            await self.stop(model, error, setup)
            raise
        return read_answer(answer, read, model.destination)

    async def require_room(self, model: LanguageModel, tokens: int, *, job_waits: bool = True) -> None:
        """Raise HeldError unless the model may be asked for this many tokens now.

        The cap is a problem only while a job waits for it: tidy-up and summaries go on without the model.
        """
        if stored := await holds.current(self._database, self._setup(model)):
            raise HeldError(*stored)
        cap = self._settings.get(DAILY_TOKENS)
        if not cap or await spending.used_today(self._database) + tokens <= cap:
            return
        raise_it = "raise curator.daily_tokens, or use the built-in curator for these jobs"
        hold = CappedError(
            f"The model is stopped by its daily cap of {cap:,} tokens.",
            f"The next job alone needs about {tokens:,}: {raise_it}."
            if tokens > cap
            else f"It goes on tomorrow. To go on now, {raise_it}.",
            until=start_of(local_day(now()) + timedelta(days=1)),
        )
        if job_waits:
            async with self._database.transaction() as tx:
                await holds.report(tx, holds.CAPPED, hold)
        raise hold

    async def stop(self, model: LanguageModel, error: SetupError | BusyError, setup: str | None = None) -> HeldError:
        """No call is made until the wait is over, the settings or key change, a test succeeds or the person retries."""
        log.warning("the model is stopped: %s", error.title)
        until = now() + int(error.seconds * SECOND) if isinstance(error, BusyError) else None
        hold = HeldError(error.title, error.action, until)
        async with self._database.transaction() as tx:
            await holds.place(tx, own_agent_of(model), setup or self._setup(model), hold, until)
        return hold

    async def drop_stale_stop(self) -> None:
        """Lift the stop on a model that is no longer chosen, or on an own agent that is no longer installed."""
        if not await self._database.value("SELECT 1 FROM model_holds"):
            return
        gone = [model for model in self.own_agents().values() if not find_program(model.program)]
        setups = each(self._setup(model) for model in self._in_use() if model not in gone)
        for agent in await self._database.column(f"SELECT agent FROM model_holds WHERE setup NOT IN {EACH}", (setups,)):
            async with self._database.transaction() as tx:
                await holds.lift(tx, agent)

    async def test(self, model: LanguageModel, request: Request, read: Callable[[object], object]) -> None:
        """Send a fixed request. It holds nothing of the person's, so it needs no consent and ignores any stop."""
        try:
            read_answer(await self._call(model, request, CallContext("test", ())), read, model.destination)
        except LearningError as error:
            raise LearningError(error.title, _once(error.action)) from None

    async def names(self) -> list[str]:
        """The models that the chosen server offers."""
        kind = self._settings.get(CURATOR_KIND)
        if kind not in SERVER_KINDS or (address := self.address()) is None:
            raise UsageError("Only a server lists its models.", "Set curator.kind to openai or anthropic.")
        return await self._names_at(kind, address)

    async def find_ollama(self) -> tuple[str, list[str]] | None:
        """The address and the models of an Ollama that runs on this computer."""
        if (address := local_ollama()) is None:
            return None
        try:
            return address.origin + address.path, await self._names_at("openai", address)
        except LearningError:
            return None

    async def _names_at(self, kind: str, address: Address) -> list[str]:
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                return await self._at_server(kind, address).model_names()
        except TimeoutError:
            raise LearningError(f"{address.origin} did not list its models in time.", "Try again.") from None
        except LearningError as error:
            raise LearningError(error.title, _once(error.action)) from None

    async def _call(self, model: LanguageModel, request: Request, call: CallContext) -> Answer:
        if not model.name and self._settings.get(CURATOR_KIND) in SERVER_KINDS:
            raise SetupError(
                f"No model of {model.destination} is chosen.",
                "Choose one in Settings, or with `afterword config set curator.model NAME`.",
            )
        limit = self._settings.get(ATTEMPT_SECONDS)
        async with self._database.transaction() as tx:
            call_id = await spending.open_call(tx, call.purpose, call.job_id, model.destination, request.tokens)
        try:
            async with asyncio.timeout(limit):
                answer = await model.answer(request)
        except TimeoutError:
            raise LearningError(
                f"The model at {model.destination} took longer than {counted(limit, 'second')}.",
                f"{AGAIN} To allow more time, raise the setting {ATTEMPT_SECONDS.key}.",
            ) from None
        except UnansweredError:
            async with self._database.transaction() as tx:
                await spending.close_call(tx, call_id, None)
            raise
        async with self._database.transaction() as tx:
            await spending.close_call(tx, call_id, answer.usage or Usage(request.tokens, likely_tokens(answer.text)))
            await holds.lift(tx, own_agent_of(model))
        return answer

    def _in_use(self) -> list[LanguageModel]:
        return [*self.own_agents().values(), *filter(None, [self.chosen()])]

    def _setup(self, model: LanguageModel | None) -> str:
        get = self._settings.get
        own = [model.destination] if model and own_agent_of(model) else []
        return compact([get(CURATOR_KIND), get(CURATOR_URL), get(CURATOR_MODEL), get(CONTEXT_TOKENS), *own])

    def _at_server(self, kind: str, address: Address, name: str = "", context: int = 0) -> "ServerModel":
        from afterword.learning.models.anthropic import AnthropicModel
        from afterword.learning.models.openai import OpenAIModel

        return (AnthropicModel if kind == "anthropic" else OpenAIModel)(address, name, context, self.keys)


async def report_model(tx: Transaction, cause: str, error: AfterwordError | None, meanwhile: str) -> None:
    """For work that goes on without it. A stop and a wrong setting are problems already, and the cap is no failure."""
    if isinstance(error, LearningError) and not isinstance(error, HeldError):
        await raise_problem(tx, Problem(cause, error.title, f"{meanwhile} It is asked again later.", "settings"))
    else:
        await clear_problem(tx, cause)


def _once(action: str) -> str:
    """The advice without its promise of a retry, for a request that the person made by hand."""
    return action.replace(AGAIN, "").replace(", or use the built-in curator for these jobs", "").strip() or "Try again."
