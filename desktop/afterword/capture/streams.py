"""The bytes of a file, unpacked, and as text."""

import codecs
import io
import zlib
from collections.abc import Generator, Iterator
from typing import IO, Any

from afterword.capture.items import DamagedFileError
from afterword.capture.limits import MAX_UNPACKED
from afterword.text.display import file_size

CHUNK = 2**16
COMPRESSED_SUFFIXES = (".zst", ".gz", ".zip")
UTF8 = "utf_8"
NOT_UTF8 = "It holds bytes that are not UTF-8, unlike the rest of the file. Save all of the file as UTF-8."

_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Generator[bytes, None, None]) -> None:
        self._chunks = chunks
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(filter(None, self._chunks), b""))
        count = min(len(buffer), len(self._left))
        buffer[:count], self._left = self._left[:count], self._left[count:]
        return count

    def close(self) -> None:
        self._chunks.close()
        super().close()


def stream_of(chunks: Generator[bytes, None, None]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks), CHUNK)


def up_to(stream: IO[bytes], limit: int) -> bytes:
    """Stops a little past the limit. `stream.read(limit)` would reserve that much memory for any file."""
    content = bytearray()
    while len(content) <= limit and (chunk := stream.read(CHUNK)):
        content += chunk
    return bytes(content)


def as_utf8(raw: IO[bytes], encoding: str = UTF8) -> IO[bytes]:
    """`raw` itself, which can seek, unless it had to be unpacked or transcoded."""
    start: bytes = raw.peek(4)[:4]  # type: ignore[attr-defined]  # files and ZIP members can both peek
    stream = stream_of(_unpacked(raw, start)) if start.startswith((_ZSTD, _GZIP)) else raw
    if encoding == UTF8:
        return stream
    texts = codecs.iterdecode(chunks_of(stream), encoding, "replace")
    return stream_of(text.encode() for text in texts)


def encoding_of(sample: bytes) -> str:
    """Of a file that a person may have saved. UTF-8 is not put to the library, which takes some for Windows-1252."""
    text = sample.decode(errors="replace")
    if b"\0" not in sample[:4] and 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        return UTF8
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    return best.encoding if best else UTF8


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read1(CHUNK), b"")  # type: ignore[attr-defined]


def decoded_chunks(stream: IO[bytes]) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks_of(stream), "utf-8-sig")
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode()
        if error.reason != "unexpected end of data":  # the reader reports a cut
            raise DamagedFileError(NOT_UTF8) from None


def _unpacked(stream: IO[bytes], start: bytes) -> Generator[bytes, None, None]:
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
