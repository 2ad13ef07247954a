"""A figure is a ratio of two measurements from one run, so that it says something on any computer."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    reference_name: str
    reference: float
    unit: str
    limit: float

    @property
    def ratio(self):
        return self.ours / self.reference

    def row(self):
        verdict = "met" if self.ratio <= self.limit else "MISSED"
        return (
            f"| {self.work} | {self.ours:,.1f} {self.unit} | {self.reference_name}: {self.reference:,.1f} {self.unit} "
            f"| {self.ratio:.2f} | {self.limit:.2f}, {verdict} |"
        )


HEADER = "| Work | Afterword | Beside it | Ratio | Limit |\n|---|---|---|---|---|"


async def median_ms(contestants, inputs):
    """Time async functions in turns on each input, so that a busy moment hits all alike."""
    times = [[] for _ in contestants]
    for value in inputs:
        for contestant, taken in zip(contestants, times, strict=True):
            start = time.perf_counter()
            await contestant(value)
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]
