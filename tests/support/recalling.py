"""Fills the archive and the memory directly, so that a test of search depends on no curator."""

import os

import pytest

from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.scope import EVERYTHING, PERSONAL, Reach
from afterword.domain.time import now
from afterword.recall.items import passage_items
from afterword.store import archive, memories
from afterword.store.evidence import add_evidence
from afterword.system.options import EMBEDDING_MODEL

MARCH = 1772366400000  # noon on 1 March 2026, UTC


async def project(app, name):
    folder = app.home.root.parent / name
    folder.mkdir(exist_ok=True)
    return await app.projects.ensure(folder)


async def archived(app, *texts, at=MARCH, within=None, conversation=None, speaker=""):
    """One decided and screened job. A text that starts with `>` is the assistant's. Returns the messages' ids."""
    async with app.database.transaction() as tx:
        name = conversation or os.urandom(4).hex()
        talk = await tx.value("SELECT id FROM conversations WHERE external_id = ?", (name,)) or await tx.insert(
            "conversations", {"source": "plain", "external_id": name, "project_id": within and within.id}
        )
        job = await tx.insert("jobs", {"conversation_id": talk, "state": "done", "text_decided": 1})
        shared = {"conversation_id": talk, "job_id": job, "said_at": at, "captured_at": now(), "speaker": speaker}
        ids = []
        for text in texts:
            own = {"fingerprint": os.urandom(16), "role": "assistant" if text.startswith(">") else "user"}
            ids.append(await tx.insert("messages", shared | own | {"text": text.removeprefix(">")}))
        await archive.rebuild(tx, job)
    return ids


async def remembered(app, text, *, at=MARCH, scope=PERSONAL, quote=None, message=None, **fields):
    async with app.database.transaction() as tx:
        memory_id = await memories.keep(tx, Statement(text, **fields), scope, at)
        evidence = Evidence(EvidenceKind.SAID, quote or text, at, message_id=message)
        await add_evidence(tx, evidence, memory_id=memory_id)
    return memory_id


async def proposed(tx, text, *, kind="keep", state="waiting", target=None, message=None):
    blank = {"category": "fact", "subject": "", "topic": "", "slots": "[]", "scope": "personal"}
    change = await tx.insert(
        "changes", blank | {"key": text, "text": text, "kind": kind, "state": state, "target_id": target}
    )
    await add_evidence(tx, Evidence(EvidenceKind.SAID, text, MARCH, message_id=message), change_id=change)
    return change


async def found(app, query, reach=EVERYTHING, budget=1000):
    return [item.text for item in (await app.recall.answer(query, reach, budget)).items]


async def shown(app):
    """What an agent gets of each passage, if it may read every project's conversations."""
    ids = await app.database.column("SELECT id FROM passages ORDER BY message_id, id")
    return [item.text for item in await passage_items(app.database, ids, Reach(every_project=True))]


async def use_model(app):
    app.settings.set(EMBEDDING_MODEL, EMBEDDING_MODEL.default)
    if not await app.embedder.prepare():
        pytest.skip("the embedding model could not be downloaded")
    await app.indexer.catch_up()
