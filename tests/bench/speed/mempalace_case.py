"""Runs in MemPalace's own environment: reads a case, and prints seconds to ingest it and milliseconds a query."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

os.environ["ANONYMIZED_TELEMETRY"] = "False"

from mempalace.searcher import search_memories

case = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as folder:
    chats, palace = Path(folder, "chats"), f"{folder}/palace"
    chats.mkdir()
    for name, messages in groupby(case["messages"], lambda message: message["conversation"]):
        rows = (
            {"type": m["role"], "timestamp": m["timestamp"], "message": {"role": m["role"], "content": m["content"]}}
            for m in messages
        )
        (chats / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    start = time.perf_counter()
    mine = [
        Path(sys.executable).with_name("mempalace"),
        "--palace",
        palace,
        "mine",
        chats,
        "--mode",
        "convos",
        "--direct",
    ]
    subprocess.run(mine, check=True, capture_output=True)
    seconds = time.perf_counter() - start

    search_memories("warm up", palace, n_results=30)
    milliseconds = []
    for question in case["questions"] * int(sys.argv[1]):
        start = time.perf_counter()
        assert search_memories(question["text"], palace, n_results=30)["results"]
        milliseconds.append(1000 * (time.perf_counter() - start))
print(json.dumps([seconds, statistics.median(milliseconds)]))
