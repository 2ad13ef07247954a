"""Learns and approves a generated history without the encoder, which is slow and random on invented words."""

import asyncio

from afterword.app import open_app
from tests.support.talk import approve_all


class NoEncoder:
    async def score(self, sentences, margin=0):
        return {}

    async def life_facts(self, sentences):
        return set()

    async def leaning_to_life(self, sentences, least):
        return {}


async def learn_all():
    async with open_app() as app:
        app.encoder = NoEncoder()
        await app.worker.work_now()
        await approve_all(app)
        await app.screening.catch_up()
        await app.summarising.catch_up()


if __name__ == "__main__":
    asyncio.run(learn_all())
