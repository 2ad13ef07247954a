"""LongMemEval cases through Afterword and through MemPalace, with the same embedding model."""

import gzip
import json
import shutil
import statistics
import subprocess
from itertools import islice
from pathlib import Path

from afterword.app import open_app
from afterword.domain.scope import EVERYTHING
from tests.bench.speed.bench import run
from tests.bench.speed.corpus import write_lines
from tests.bench.speed.figures import Figure, median_ms

CASES = 3
REPEATS = 9
MODEL_FILES = "onnx/model.onnx config.json special_tokens_map.json tokenizer_config.json tokenizer.json vocab.txt"


async def side_by_side(bench):
    bench.needs("peer")
    supply_model()
    with gzip.open(bench.needs("cases"), "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in islice(lines, CASES)]
    rows = [(*await ours(bench, case), *theirs(bench, case)) for case in cases]
    seconds, query_ms, their_seconds, their_query_ms = map(statistics.mean, zip(*rows, strict=True))
    yield Figure("Import, learn and index a LongMemEval case", seconds, "MemPalace", their_seconds, "s", 1 / 5)
    yield Figure("A warm query on that case", query_ms, "MemPalace", their_query_ms, "ms", 1 / 3)


async def ours(bench, case):
    home = bench.new_home("case", model=True)
    history = write_lines(bench.folder / "case.jsonl", case["messages"])
    seconds = run(home, "import", history)[0] + run(home, "learn", "--approve")[0]
    async with open_app(home) as app:
        assert (await app.indexer.state()).mode != "keywords", "the embedding model is missing"
        await app.recall.answer("warm up", EVERYTHING, 1000)
        questions = [question["text"] for question in case["questions"]] * REPEATS
        (query_ms,) = await median_ms([lambda text: app.recall.answer(text, EVERYTHING, 1000)], questions)
    return seconds, query_ms


def theirs(bench, case):
    driver = Path(__file__).with_name("mempalace_case.py")
    done = subprocess.run(
        [bench.peer, driver, str(REPEATS)], input=json.dumps(case), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def supply_model():
    """Put the model where MemPalace's vector store would download it to."""
    from huggingface_hub import hf_hub_download

    folder = Path.home() / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True, exist_ok=True)
    for name in MODEL_FILES.split():
        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), folder / Path(name).name)
