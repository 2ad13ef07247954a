"""The bytes of a file as UTF-8, however it was compressed or encoded."""

import codecs
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

from afterword.capture.limits import MAX_UNPACKED
from afterword.domain.text import file_size

CHUNK = 2**16
COMPRESSED_SUFFIXES = (".zst", ".gz", ".zip")

_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class DamagedFileError(Exception):
    """The rest of a file cannot be read, however often we try. Its message is a sentence for the person."""


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._left))
        buffer[:count], self._left = self._left[:count], self._left[count:]
        return count


def as_utf8(raw: IO[bytes]) -> IO[bytes]:
    """`raw` itself, which can seek, unless it had to be unpacked or transcoded."""
    stream, start = _peeked(raw)
    if start.startswith((_ZSTD, _GZIP)):
        stream, start = _peeked(io.BufferedReader(_Chunks(_unpacked(stream, start)), CHUNK))
    if encoding := _wide_encoding(start):
        texts = codecs.iterdecode(iter(lambda: stream.read(CHUNK), b""), encoding, "replace")
        return io.BufferedReader(_Chunks(text.encode() for text in texts), CHUNK)
    return stream


def decode(content: bytes) -> str:
    """UTF-8, where any byte that does not fit is taken for Windows-1252."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return _mended(content.decode(errors="surrogateescape"))


def decoded_chunks(stream: IO[bytes]) -> Iterator[str]:
    chunks = iter(lambda: stream.read1(CHUNK), b"")  # type: ignore[attr-defined]
    return map(_mended, codecs.iterdecode(chunks, "utf-8-sig", "surrogateescape"))


def _mended(text: str) -> str:
    return _STRAY_BYTE.sub(lambda match: bytes([ord(match[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _peeked(stream: IO[bytes]) -> tuple[IO[bytes], bytes]:
    """Files, ZIP members and our own streams can all peek."""
    return stream, stream.peek(4)[:4]  # type: ignore[attr-defined]


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    zeros = tuple(byte == 0 for byte in start)
    return {(False, True, False, True): "utf-16-le", (True, False, True, False): "utf-16-be"}.get(zeros)  # type: ignore[arg-type]


def _unpacked(stream: IO[bytes], start: bytes) -> Iterator[bytes]:
    import zstandard

    def begin() -> Any:
        return zstandard.ZstdDecompressor().decompressobj() if start == _ZSTD else zlib.decompressobj(wbits=31)

    # The libraries' file readers pass over a cut in silence, or drop what came before it.
    # Small steps, because a few bytes can stand for megabytes.
    frame, size = begin(), 0
    while packed := stream.read(1024):
        while packed:
            frame = begin() if frame.eof else frame
            try:
                chunk = frame.decompress(packed)
            except (zstandard.ZstdError, zlib.error):
                raise DamagedFileError("The compressed data is damaged, so the rest was not read.") from None
            if (size := size + len(chunk)) > MAX_UNPACKED:
                raise DamagedFileError(f"It unpacks to more than the limit of {file_size(MAX_UNPACKED)}.")
            yield chunk
            packed = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise DamagedFileError("The compressed data is cut short, so its end was not read.")
