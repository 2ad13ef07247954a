"""Runs the real encoder in the tests' own process, where it loads once and not once for each test."""


class SameProcess:
    """In the place of a `Child`."""

    async def call(self, function, *arguments):
        return function(*arguments)
