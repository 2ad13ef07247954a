"""With `own-agent`: which agent may learn each job, so that no new party sees its text."""

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from afterword.capture.providers import RESENT
from afterword.domain.errors import LearningError, UsageError
from afterword.domain.sources import NOTES_SOURCE, agent_of
from afterword.domain.time import now
from afterword.learning.models.consent import is_kept_from
from afterword.learning.models.endpoints import UnreadableSettingsError
from afterword.learning.models.headless import HeadlessModel
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.models.service import Models
from afterword.learning.queue import FOR_A_MODEL
from afterword.memory.rules import RuleBook, read_rules
from afterword.store import jobs, model_servers
from afterword.store.database import EACH, Database, Row, each
from afterword.text.display import counted

_RECENT_JOBS = 500

# A prompt that names no provider went to that of the next reply, or else of the last one.
_NAMES_ITS_OWN = f"{{0}}.provider != '{RESENT}' AND ({{0}}.provider != '' OR {{0}}.role != 'user')"
_REPLIES = f"SELECT provider FROM messages r WHERE conversation_id = m.conversation_id AND {_NAMES_ITS_OWN.format('r')}"
_PROVIDER = f"""iif({_NAMES_ITS_OWN.format("m")}, m.provider, coalesce(
    ({_REPLIES} AND id > m.id ORDER BY id LIMIT 1), ({_REPLIES} AND id < m.id ORDER BY id DESC LIMIT 1), ''))"""
_GROUPS = f"""SELECT m.conversation_id, m.job_id, c.source, c.external_id, c.project_id, p.folder,
                     json_group_array(DISTINCT {_PROVIDER}) AS providers, min(ifnull(m.said_at, 0)) AS first_said_at,
                     max(EXISTS (SELECT 1 FROM imported WHERE message_id = m.id)) AS imported
              FROM messages m JOIN conversations c ON c.id = m.conversation_id
              LEFT JOIN projects p ON p.id = c.project_id WHERE {{}} GROUP BY m.conversation_id, m.job_id"""


@dataclass(frozen=True, slots=True)
class Route:
    model: LanguageModel | None
    reason: str = ""  # why there is none


class Routing:
    def __init__(self, database: Database, models: Models) -> None:
        self._database = database
        self._models = models

    async def of_jobs(self, job_ids: Sequence[int]) -> dict[int, Route]:
        routes = await self._routes(f"m.job_id IN {EACH}", (each(job_ids),))
        return {job_id: route for (_, job_id), route in routes.items() if job_id}

    async def of_job(self, job_id: int) -> Route:
        """Whichever curator is chosen."""
        if not self._models.own_agents():
            return Route(self._models.chosen())
        return (await self.of_jobs([job_id])).get(job_id, Route(None))

    async def note_reasons(self, routes: Mapping[int, Route]) -> None:
        """Why the built-in curator learns these jobs instead of their own agent."""
        async with self._database.transaction() as tx:
            await jobs.note_builtin_reasons(tx, [(route.reason or None, job_id) for job_id, route in routes.items()])

    async def of_unlearned(self) -> dict[tuple[int, int | None], Route]:
        """The routes by conversation and job. The job is None for messages that are not in one yet."""
        return await self._routes(FOR_A_MODEL, ())

    async def agents(self) -> list[HeadlessModel]:
        """The agents whose sources are on, or all of them if none is. `own-agent` need not be chosen yet."""
        read = await self._database.column("SELECT name FROM sources WHERE enabled")
        models = list(self._models.as_own_agents().values())
        return [model for model in models if model.agent in read] or models

    async def lines(self) -> list[str]:
        """Who learns, and why the built-in curator has stood in."""
        reasons = (await self.reasons()).items()
        stood_in = (f"The built-in curator took {counted(count, 'recent job')}. {why}" for why, count in reasons)
        return [*map(str, await self.agents()), *stood_in]

    async def test(self) -> list[LanguageModel]:
        """Test the chosen model, or every agent that would learn. One agent's failure does not hide another's."""
        from afterword.learning.curators.model.probe import probe

        agents = await self.agents() if self._models.own_agents() else []
        chosen = self._models.chosen()
        able: list[LanguageModel] = [chosen] if chosen else [agent for agent in agents if not agent.obstacle]
        if not (able or agents):
            raise UsageError("The built-in curator has no model to test.", "Choose one with the setting curator.kind.")
        if not able:
            raise LearningError(" ".join(agent.obstacle for agent in agents), "The built-in curator learns meanwhile.")
        faults = []
        for model in able:
            try:
                await probe(self._models, model)
            except LearningError as error:
                faults.append(error)
        if faults:
            actions = dict.fromkeys(fault.action for fault in faults)
            raise LearningError(" ".join(fault.title for fault in faults), " ".join(actions))
        return able

    async def reasons(self) -> dict[str, int]:
        """Why the built-in curator stood in lately, with the number of jobs. The most frequent comes first."""
        rows = await self._database.all(
            """SELECT builtin_reason, count(*) FROM (SELECT * FROM jobs ORDER BY id DESC LIMIT ?)
               WHERE builtin_reason NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1""",
            (_RECENT_JOBS,),
        )
        return {reason: count for reason, count in rows}  # noqa: C416 - a row is no pair to mypy

    async def note_addresses(self) -> dict[str, int]:
        """Store each agent's address if it is new. Returns, by agent, since when it has had that address."""
        known = {tuple(row[:3]): row[3] for row in await self._database.all("SELECT * FROM provider_addresses")}
        since = {}
        for agent, model in self._models.own_agents().items():
            if not (endpoint := model.endpoint).provider:
                continue
            if (key := (agent, endpoint.provider, endpoint.address)) not in known:
                changed = any(other[:2] == key[:2] for other in known)
                known[key] = (endpoint.set_at or now()) if changed else endpoint.first_since()
                async with self._database.transaction() as tx:
                    await model_servers.note_address(tx, *key, known[key])
            since[agent] = known[key]
        return since

    async def _routes(self, condition: str, parameters: tuple[object, ...]) -> dict[tuple[int, int | None], Route]:
        agents, since = self._models.own_agents(), await self.note_addresses()
        rows = await self._database.all(_GROUPS.format(condition), parameters)
        rules = await read_rules(self._database)
        transcripts = {agent: await self._transcripts(model) for agent, model in agents.items()}
        stores = {agent: os.path.realpath(model.profile() / model.transcripts) for agent, model in agents.items()}

        def route(row: Row) -> Route:
            if (source := row["source"]) == NOTES_SOURCE or row["imported"]:
                return Route(None, "It was imported.")
            if (model := agents.get(source)) is None:
                if agent_of(source) in agents:
                    return Route(None, "Its profile is in another home folder, or was removed.")
                return Route(None, "Only Claude Code and Codex can learn from their own conversations.")
            if reason := model.obstacle or _objection(row, model, since.get(source, now()), rules):
                return Route(None, reason)
            if os.fsencode(row["external_id"]) not in transcripts[source]:
                return Route(None, f"Its transcript is not in {model.profile()}, so it may be another sign-in's.")
            for other in (other for other in agents if other != source and agent_of(other) == agent_of(source)):
                if stores[other] == stores[source] or os.fsencode(row["external_id"]) in transcripts[other]:
                    return Route(None, f"{agents[other].title} has its transcript too, so either may have held it.")
            return Route(model)

        return await asyncio.to_thread(lambda: {(row["conversation_id"], row["job_id"]): route(row) for row in rows})

    async def _transcripts(self, model: HeadlessModel) -> bytes:
        """The paths that were read from the profile which a run would use. Each holds its conversation's id."""
        folder = os.fsencode(f"{model.profile()}{os.sep}")
        paths = await self._database.column("SELECT path FROM cursors WHERE source = ?", (model.agent,))
        return b"\0".join(path.removeprefix(folder) for path in paths if path.startswith(folder))


def _objection(row: Row, model: HeadlessModel, since: int, rules: RuleBook) -> str:
    providers, endpoint = set(json.loads(row["providers"])), model.endpoint
    if is_kept_from(rules, model, (row["source"], row["project_id"])):
        return "A rule keeps it from models."
    if "" in providers:
        return f"{model.title}'s transcript does not say which provider held it."
    if not providers <= {endpoint.provider, *endpoint.aliases}:
        return f"{model.title} held it with another provider than {endpoint.party}, which it would use now."
    if _differs_in(row["folder"], model):
        return f"Its project's settings may give {model.title} another address or sign-in."
    if row["first_said_at"] < since:
        return f"It may be from before {model.title} was set to {endpoint.party}."
    return ""


def _differs_in(folder: str | None, model: HeadlessModel) -> bool:
    """Whether the project's own settings give it a key or another endpoint. A transcript may not show a gateway."""
    try:
        there = model.endpoint_in(Path(folder) if folder else None)
    except UnreadableSettingsError:
        return True
    here = model.endpoint
    return there.project_signs_in or (there.provider, there.address) != (here.provider, here.address)
