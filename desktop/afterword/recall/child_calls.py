"""What the child process does for us. The parent imports this to name a task, so each imports numpy itself."""

from collections.abc import Sequence
from pathlib import Path

from afterword.recall.model_files import ModelFiles
from afterword.recall.probes import Likeness, Probe


def embed(files: ModelFiles, texts: Sequence[str]) -> list[bytes]:
    """Each vector in the form that is stored."""
    from afterword.recall import model

    return [vector.tobytes() for vector in model.compacted(model.load(files).embed(texts))]


def nearest(files: ModelFiles, database: Path, probe: Probe) -> dict[int, Likeness]:
    from afterword.recall import vectors

    return vectors.nearest(files, database, probe)


def likeness(files: ModelFiles, text: str, others: Sequence[str]) -> list[float]:
    """Of each of the others to the text, on the scale of `Likeness`."""
    from afterword.recall import model

    loaded = model.load(files)
    vectors = loaded.embed([text, *others])
    return [float((alike - loaded.baseline) / (1 - loaded.baseline)) for alike in vectors[1:] @ vectors[0]]
