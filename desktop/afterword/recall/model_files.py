"""Where a model's two files are: in a folder of the person's choice, or in the Hugging Face cache."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from afterword.domain.errors import AfterwordError
from afterword.system.paths import expanded

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# The cache is shared, and another program may move its `main` to files that were never checked here.
REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class UnusableModelError(AfterwordError):
    """The model cannot be fetched or loaded. Keywords go on working."""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    tokenizer: Path
    weights: Path
    identity: str  # vectors can be compared only when this is equal


def is_hub_name(name: str) -> bool:
    """A folder is given by its full path, since the app and each command start in different places."""
    return bool(_HUB_NAME.fullmatch(name))


def locate(name: str) -> ModelFiles | None:
    """Looks only at the disk, and imports nothing: it is asked before every search."""
    try:
        folder = _snapshot(name) if is_hub_name(name) else expanded(name)
        if not folder.is_absolute() or not (folder / TOKENIZER).is_file():
            return None
        weights = next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)
        if weights is None:
            return None
        status = weights.stat()
    except (OSError, ValueError, RuntimeError):
        return None
    version = folder.name if is_hub_name(name) else f"{status.st_size}-{int(status.st_mtime)}"
    return ModelFiles(folder / TOKENIZER, weights, f"{name}@{version}")


def hub_cache() -> Path:
    """As huggingface_hub finds it. Importing that would take longer than a search."""
    if chosen := os.environ.get("HF_HUB_CACHE"):
        return expanded(chosen).absolute()
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return expanded(os.environ.get("HF_HOME") or caches / "huggingface").absolute() / "hub"


def _snapshot(name: str) -> Path:
    repository = hub_cache() / f"models--{name.replace('/', '--')}"
    return repository / "snapshots" / (REVISIONS.get(name) or (repository / "refs" / "main").read_text().strip())
