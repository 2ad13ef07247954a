"""Speed and memory, each beside its reference: python -m tests.bench.speed [NAME…]"""

import argparse
import asyncio
import os
import sys
import tempfile
from pathlib import Path

from tests.bench import hook
from tests.bench.speed import earlier, first_run, hiding, importing, mcp_start, peer, queries, tray
from tests.bench.speed.bench import Bench, MissingOptionError
from tests.bench.speed.figures import HEADER

MEASUREMENTS = {
    "peer": peer.side_by_side,
    "import": importing.growth,
    "learn": earlier.learning,
    "person": earlier.learning_work,
    "work": earlier.work,
    "export": importing.export,
    "scan": importing.scan,
    "cursor": importing.cursor,
    "query": queries.warm,
    "hook": hook.processes,
    "recall": hook.recall,
    "mcp": mcp_start.first_answer,
    "hide": hiding.decisions,
    "forget": earlier.forgetting,
    "idle": tray.idle,
    "window": tray.stalls,
    "first": first_run.first_memories,
}


def isolate(folder):
    """A throwaway user, who shares only the downloaded models."""
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    for name in [
        name for name in os.environ if name.startswith(("XDG_", "CLAUDE", "CODEX", "OPENC", "GEMINI", "DBUS"))
    ]:
        del os.environ[name]
    (folder / "user").mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(folder / "user"), QT_QPA_PLATFORM="offscreen", ORT_DISABLE_TELEMETRY="1")


async def report(bench, names):
    print(HEADER, flush=True)
    for name in names:
        try:
            async for figure in MEASUREMENTS[name](bench):
                print(figure.row(), flush=True)
        except MissingOptionError as error:
            print(f"`{name}` was left out: {error}.", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(MEASUREMENTS)}; all by default")
    parser.add_argument("--usual", type=int, default=50_000, help="messages in a usual history")
    parser.add_argument(
        "--large", type=int, default=500_000, help="messages in a large one, as for `hide` and `forget`"
    )
    parser.add_argument("--cases", type=Path, help="LongMemEval cases, for `peer`")
    parser.add_argument("--peer", type=Path, help="a Python that has MemPalace, for `peer`")
    parser.add_argument("--earlier", type=Path, help="the `afterword` in the venv of an earlier checkout")
    parser.add_argument("--sessions", type=Path, help="conversations as for tests.bench.curator.sessions, for `learn`")
    parser.add_argument("--work", type=Path, help="cases as for tests.bench.recall.work, for `work`")
    parser.add_argument("--rounds", type=int, default=1, help="CPU time is the median of this many runs")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the generated homes for the next run")
    options = vars(parser.parse_args())
    names, keep = options.pop("names"), options.pop("keep")
    if unknown := set(names) - set(MEASUREMENTS):
        parser.error(f"unknown: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).absolute()
        isolate(folder)
        asyncio.run(report(Bench(folder, **options), names or MEASUREMENTS))


main()
