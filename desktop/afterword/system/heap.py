"""Handing freed memory back to the system."""

import ctypes
import sys
from contextlib import suppress


def trim_heap() -> None:
    """glibc keeps what each thread has freed, so a long-running app would creep up to the sum of its peaks."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.pythonapi.malloc_trim(0)
