"""The bytes of attachments, each file named by its SHA-256."""

import hashlib
from pathlib import Path

from afterword.system.files import PARTIAL_SUFFIX, private_folder, write_atomically


class AttachmentFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, sha256: str) -> Path:
        return self.folder / sha256

    def put(self, content: bytes) -> str:
        """Blocks. Call it before the row that points to the file is committed."""
        sha256 = hashlib.sha256(content).hexdigest()
        if not self.path(sha256).exists():
            write_atomically(private_folder(self.folder) / sha256, content)
        return sha256

    def remove(self, sha256: str) -> None:
        self.path(sha256).unlink(missing_ok=True)

    def remove_unfinished(self) -> None:
        """What a killed `put` left, which forgetting would not find. Call it in a transaction, as `put` is called."""
        for path in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)
