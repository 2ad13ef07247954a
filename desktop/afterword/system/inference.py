"""Loads a model and its tokenizer. Only a child process calls this."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer


def load_model(tokenizer: Path, weights: Path) -> tuple[CompiledTokenizer, InferenceSession]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Tokenizer

    options = SessionOptions()
    options.intra_op_num_threads = 1  # a second thread costs an eighth more CPU time, and a core of the person's
    options.log_severity_level = 4
    return Tokenizer.from_file(str(tokenizer)).compile(), InferenceSession(weights, options, ["CPUExecutionProvider"])
