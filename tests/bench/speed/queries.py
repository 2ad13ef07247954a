"""Warm queries on generated histories, with generated vectors."""

import sqlite3
from contextlib import closing

import numpy as np

from afterword.app import open_app
from afterword.domain.scope import EVERYTHING
from afterword.recall import model
from afterword.recall.indexing import lengths, pieces
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.settings import Settings
from afterword.text.terms import keywords
from tests.bench.speed.corpus import Corpus
from tests.bench.speed.figures import Figure, median_ms

QUESTIONS = 100
REAL_VECTORS = 500


async def warm(bench):
    questions = Corpus(seed=1).questions(QUESTIONS)
    small, large = [await with_vectors(bench, size) for size in (bench.usual, bench.large)]
    async with open_app(small) as usual_app, open_app(large) as large_app:
        with closing(bare_index(small)) as index:
            contestants = [bare_query(index, usual_app.embedder.files()), recall_in(usual_app), recall_in(large_app)]
            await median_ms(contestants, Corpus(seed=2).questions(10))
            bare_ms, usual_ms, large_ms = await median_ms(contestants, questions)
    yield Figure(f"A warm query at {bench.usual:,} messages", usual_ms, "FTS5 and one embedding", bare_ms, "ms", 3)
    yield Figure(f"A warm query at {bench.large:,} messages", large_ms, f"at {bench.usual:,}", usual_ms, "ms", 2)


def recall_in(app):
    async def ask(question):
        assert (await app.recall.answer(question, EVERYTHING, 1000)).items, "nothing was found"

    return ask


def bare_index(home):
    """In memory, which flatters it."""
    index = sqlite3.connect(":memory:")
    index.execute("ATTACH ? AS home", (str(home.database),))
    index.execute("CREATE VIRTUAL TABLE said USING fts5(text, tokenize = 'porter unicode61')")
    index.execute("INSERT INTO said SELECT text FROM home.messages")
    index.commit()
    return index


def bare_query(index, files):
    async def ask(question):
        model.load(files).embed([question])
        search = " OR ".join(f'"{term}"' for term in keywords(question))
        index.execute("SELECT text FROM said(?) ORDER BY rank LIMIT 50", (search,)).fetchall()

    return ask


async def with_vectors(bench, size):
    """A copy of the learned home. Each sentence's vector is a random mix of three real ones."""
    home = bench.kept(f"vectors-{size}")
    if not home.root.exists():
        fresh = bench.copy(bench.learned_home(size))
        Settings(fresh.settings).set(EMBEDDING_MODEL, EMBEDDING_MODEL.default)
        async with open_app(fresh) as app:
            corpus = Corpus(seed=3)
            files = await app.embedder.prepare()
            assert files, "the embedding model is missing"
            real = model.load(files).embed([corpus.sentences(1) for _ in range(REAL_VECTORS)])
        with closing(sqlite3.connect(fresh.database)) as db, db:
            db.executemany("INSERT INTO vectors (item, place, lengths, bytes) VALUES (?,?,?,?)", generated(db, real))
            db.execute("DELETE FROM unembedded")
            db.execute("UPDATE vector_state SET model = ?", (files.identity,))
        fresh.root.rename(home.root)
    return home


def generated(db, real):
    chance, real = np.random.default_rng(0), np.array(real)
    for item, place, text in db.execute(
        """SELECT id, scope || ifnull(project_id, ''), text FROM passages WHERE NOT by_assistant
           UNION ALL SELECT -number, scope || ifnull(project_id, ''), text FROM memories"""
    ):
        parts = pieces(item, text)
        mixed = real[chance.integers(len(real), size=(len(parts), 3))].sum(axis=1)
        yield item, place, lengths(parts), model.compacted(mixed).tobytes()
