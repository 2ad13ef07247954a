"""Work in a thread that names Qt's types, as importing a page or decoding a picture does."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import TypeVar

from PySide6 import QtCore, QtGui, QtWidgets

Result = TypeVar("Result")

_TYPES_AT_ONCE = 30  # a few milliseconds
_unmade = ((module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module))


async def in_thread_with_qt(function: Callable[..., Result], *arguments: object) -> Result:
    """PySide makes a type when it is first used, and crashes if two threads do so at once.

    So all are made on this thread first. That takes 9 MB, which an app whose window stays closed is spared.
    """
    while some := list(islice(_unmade, _TYPES_AT_ONCE)):
        for module, name in some:
            getattr(module, name)
        await asyncio.sleep(0)
    return await asyncio.to_thread(function, *arguments)
