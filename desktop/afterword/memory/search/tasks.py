"""What the child process does for us. The parent imports this to name a task, so each imports numpy itself."""

from collections.abc import Sequence

from afterword.memory.search.model_files import ModelFiles


def embed(files: ModelFiles, texts: Sequence[str], compact: bool) -> list[bytes]:
    """Each vector as 32-bit floats, or in the form that is stored."""
    from afterword.memory.search import model

    if not texts:
        model.load(files)
        return []
    vectors = model.load(files).embed(texts)
    return [vector.tobytes() for vector in (model.compacted(vectors) if compact else vectors)]
