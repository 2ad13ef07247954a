"""Fetching a model from the Hugging Face Hub. It runs in the child, which the parent ends if nothing arrives."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from afterword.recall.model_files import REVISIONS, TOKENIZER, WEIGHTS, UnusableModelError, hub_cache
from afterword.system.proxies import spell_out_socks

_REPORT_SECONDS = 0.2
_CHUNK_BYTES = 2**16  # the library's own 10 MiB would make a slow line look dead


def download(name: str) -> Iterator[tuple[int, int]]:
    """Yields the bytes received and the bytes known to be needed, several times a second."""
    counts = [0, 0]
    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(_fetch, name, counts)
        while wait([work], _REPORT_SECONDS).not_done:
            yield counts[0], counts[1]
    yield counts[0], counts[1]
    if error := work.exception():
        raise error if isinstance(error, UnusableModelError) else UnusableModelError(f"{name} could not be downloaded.")


def _fetch(name: str, counts: list[int]) -> None:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1", HF_HUB_VERBOSITY="critical")
    spell_out_socks()
    from huggingface_hub import constants, errors, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Counter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)  # type: ignore[no-untyped-call]
            counts[0] += initial
            counts[1] += total or 0

        def update(self, n: float | None = 1) -> None:
            counts[0] += int(n or 0)

    constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
    hf_hub_download(name, TOKENIZER, revision=REVISIONS.get(name), cache_dir=hub_cache(), tqdm_class=Counter)
    for file in WEIGHTS:
        with suppress(errors.RemoteEntryNotFoundError):
            hf_hub_download(name, file, revision=REVISIONS.get(name), cache_dir=hub_cache(), tqdm_class=Counter)
            return
    raise UnusableModelError(f"{name} has no ONNX file.")
