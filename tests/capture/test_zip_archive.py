import json
import zipfile

import pytest

from afterword.capture import reading
from afterword.capture.readers import zip_archive
from tests.support.captured import Read, texts
from tests.support.exports import chatgpt, write_zip


def history(text):
    return json.dumps({"role": "user", "content": text})


async def test_members_are_read_and_their_names_never_become_paths(app, tmp_path):
    inner = write_zip(tmp_path / "inner.zip", {"a.jsonl": history("inner")}).read_bytes()
    members = {"../../up.jsonl": history("up"), "/x/b.jsonl": history("é").encode("utf-16"), "y/inner.zip": inner}
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    path = write_zip(folder / "all.zip", members | {"__MACOSX/c.jsonl": history("junk"), "photo.png": b"\x89PNG"})
    assert (await app.capture.import_paths([path])).skipped == ()
    assert await texts(app) == ["up", "é", "inner"]
    assert list(tmp_path.rglob("*.jsonl")) == []


def test_past_the_limit_a_member_is_refused_and_the_rest_goes_in(tmp_path, monkeypatch):
    monkeypatch.setattr(zip_archive, "MAX_UNPACKED", 2**20)
    large = {f"{name}.jsonl": history(name) + "\n" + " " * 600_000 for name in "ab"}
    inner = write_zip(tmp_path / "inner.zip", large).read_bytes()
    read = Read(write_zip(tmp_path / "all.zip", large | {"c.jsonl": history("c"), "d.zip": inner}))
    assert read.texts == ["a", "c"]
    assert ["more than the limit" in skipped.reason for skipped in read.skipped] == [True] * 3


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("cut", "incomplete"),
        ("changed", "damaged"),
        ("encrypted", "password"),
        ("bzip2", "Unpack the ZIP"),
        ("nested", "inside two others"),
        ("other files", "no conversations"),
    ],
)
async def test_a_zip_that_cannot_be_read_says_why(app, tmp_path, fault, reason):
    members = {"notes.txt": "x"} if fault == "other files" else {"a.jsonl": history("one")}
    path = write_zip(tmp_path / "a.zip", members, zipfile.ZIP_BZIP2 if fault == "bzip2" else zipfile.ZIP_STORED)
    for _ in range(2 * (fault == "nested")):
        write_zip(path, {"a.zip": path.read_bytes()})
    content = bytearray(path.read_bytes())
    content[content.rfind(b"PK\x01\x02") + 8] |= fault == "encrypted"
    path.write_bytes({"cut": content[:-30], "changed": content.replace(b"one", b"two")}.get(fault, content))
    report = await app.capture.import_paths([path])
    assert (report.read_nothing, [reason in skipped.reason for skipped in report.skipped]) == (True, [True])


@pytest.mark.parametrize("packed", [False, True])
def test_progress_moves_inside_a_file_that_gives_no_messages(tmp_path, monkeypatch, packed):
    monkeypatch.setattr(reading, "SECONDS_PER_REPORT", 0)
    content = json.dumps([chatgpt([(False, {"recipient": "tool", "output": "x" * 2**17})])] * 40)
    (path := tmp_path / "conversations.json").write_text(content)
    path = write_zip(tmp_path / "a.zip", {path.name: content}) if packed else path
    done = [
        batch.done
        for batch in reading.read_tasks([reading.Task(str(path), path.stat().st_size)], reading.Masker(), False)
    ]
    assert done == sorted(done)
    assert len(set(done)) > 3
