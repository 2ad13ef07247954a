"""Moves the app's clock, and the computer's time zone."""

import ctypes
import os
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace

from afterword.domain import time as moments
from afterword.system.clock import notice_time_zone
from tests.support.systems import WINDOWS

# Spelled out, so that they need no database of zones. Windows knows only America's dates for summer time here.
ONE_HOUR_EAST = "AAA-1BBB,M3.2.0,M11.1.0"
NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"


def at(text):
    return moments.from_datetime(datetime.fromisoformat(text))


class Clock:
    """Stands still until it is set."""

    def __init__(self, monkeypatch):
        self.moment = moments.now()
        monkeypatch.setattr(moments, "time", SimpleNamespace(time_ns=lambda: self.moment * 1_000_000))

    def set(self, text):
        self.moment = at(text)


@contextmanager
def time_zone(zone):
    os.environ["TZ"] = zone
    notice_time_zone()
    if WINDOWS:  # it keeps the size of the shift from the computer's own zone, which may have none
        shift = ctypes.cdll.ucrtbase.__dstbias
        shift.restype = ctypes.POINTER(ctypes.c_long)
        shift()[0] = -3600
    try:
        yield
    finally:
        del os.environ["TZ"]
        notice_time_zone()
