"""The embedding model itself. Only the child process imports this."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from afterword.recall.model_files import ModelFiles, UnusableModelError
from afterword.system.inference import load_model

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_BATCH_TOKENS = 512  # larger batches are no quicker on a CPU, and take more memory
_MOST_PADDING = 6  # tokens that one more text may add to the others. A run of its own costs about as much
_UNRELATED = (
    "The oven is hot.",
    "Prices rose in May.",
    "She plays the cello.",
    "Restart the server.",
    "Owls hunt mice.",
)


class Model:
    def __init__(self, files: ModelFiles) -> None:
        self._tokenizer, self._session = load_model(files.tokenizer, files.weights)
        self._inputs = [given.name for given in self._session.get_inputs()]
        unrelated = self.embed(_UNRELATED)
        # Models differ widely in how alike they find texts that have nothing in common.
        self.baseline = max(0.0, float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text. An empty text gets zeros, or it would be near every short query."""
        encoded = [self._encode(text) for text in texts]
        found: dict[int, Vectors] = {}
        for batch in _batches([len(ids) for ids in encoded]):
            found.update(zip(batch, self._run([encoded[index] for index in batch]), strict=True))
        return unit(np.array([found[index] * bool(text) for index, text in enumerate(texts)]))

    def _encode(self, text: str) -> list[int]:
        ids = list(self._tokenizer.encode(text[: 8 * MAX_TOKENS], padding=None, truncation=None).ids)
        return ids if len(ids) <= MAX_TOKENS else [*ids[: MAX_TOKENS - 1], ids[-1]]

    def _run(self, rows: list[list[int]]) -> Vectors:
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row)], mask[index, : len(row)] = row, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output: Vectors = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return output if output.ndim == 2 else (output * mask[:, :, None].astype(np.float32)).sum(axis=1)


@functools.lru_cache(maxsize=1)
def load(files: ModelFiles) -> Model:
    try:
        return Model(files)
    except Exception as error:  # the libraries raise classes of their own, with no common base
        raise UnusableModelError(f"{files.weights} cannot be used as an embedding model.") from error


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def compacted(vectors: Vectors) -> NDArray[np.int8]:
    """A quarter of the size. Only the direction is kept."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * (127 / largest)), np.int8)


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Texts of like length go together, so that little time is spent on padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = len(batch) * (lengths[index] - lengths[batch[-1]]) if batch else 0
        if batch and ((len(batch) + 1) * lengths[index] > _BATCH_TOKENS or padding > _MOST_PADDING):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
