"""The plain format, as people save it."""

import gzip
import json

import pytest
import zstandard

from afterword.capture import fingerprints, json_documents, json_lines
from afterword.capture.items import RecordError
from afterword.capture.times import parse_time
from afterword.domain.time import to_iso
from tests.support.captured import Read

RECORDS = [
    {"role": "user", "content": "Café at Zoë’s, 5 €", "timestamp": "2026-03-14T12:00:00Z", "conversation": "a"},
    {"role": "assistant", "content": "Two\nlines {[", "timestamp": "2026-03-14T12:00:05Z", "conversation": "a"},
]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def changed(change):
    return lines(record | change(record) for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="my histöry.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Read(tmp_path / name)

    return read


CLEAN = lines(RECORDS)
SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf inside": changed(lambda r: {"content": r["content"].replace("\n", "\r\n")}),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last line end": CLEAN.strip(),
    "joined": CLEAN.replace("\n", ""),
    "trailing commas": "[\n" + CLEAN.replace("\n", ",\n") + "]",
    "comma in a record": CLEAN.replace("}\n", ", }\n"),
    "fenced": f"// saved by hand\n```json\n{json.dumps(RECORDS, indent=1)}\n```\n",
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("cp1252"),
    "pretty records": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapper": json.dumps({"version": 1, "Messages": RECORDS}),
    "pretty wrapper": json.dumps({"messages": RECORDS}, indent=4).encode("utf-16"),
    "other wrapper": json.dumps({"count": 2, "data": RECORDS}, indent=4),
    "conversations": json.dumps([{"id": "a", "messages": [r | {"conversation": None} for r in RECORDS]}]),
    "upper case": lines({k.upper(): v.upper() if k == "role" else v for k, v in r.items()} for r in RECORDS),
    "human and ai": changed(lambda r: {"role": {"user": "Human", "assistant": "ai"}[r["role"]]}),
    "parts": changed(lambda r: {"content": [{"type": "text", "text": r["content"]}, {"type": "tool_use"}]}),
    "seconds": changed(lambda r: {"timestamp": parse_time(r["timestamp"]) / 1000}),
    "milliseconds": changed(lambda r: {"timestamp": str(parse_time(r["timestamp"]))}),
    "system turn": lines([{"role": "system", "content": "I am a king."}, *RECORDS]),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "zstd frames": b"".join(zstandard.compress(line.encode()) for line in CLEAN.splitlines(keepends=True)),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_reads_like_a_clean_one(read, form):
    clean, saved = read(CLEAN), read(SAVED[form], "renamed.txt")
    assert clean.texts == [record["content"] for record in RECORDS]
    assert (saved.messages, saved.threads, saved.skipped) == (clean.messages, clean.threads, [])


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-14T15:30:00+02:00",
        "2026-03-14 13:30:00 UTC",
        "2026/03/14 (Sat) 13:30 Z",
        "14.03.2026 13:30 GMT",
        "3/14/2026 1:30 PM UTC",
        "March 14th, 2026 at 8:30 am -05:00",
        "Sat, 14 Mar 2026 13:30:00 +0000",
        1773495000,
        1773495000_000_000,
    ],
)
def test_times_in_many_spellings(written):
    assert to_iso(parse_time(written)) == "2026-03-14T13:30:00+00:00"


@pytest.mark.parametrize(
    "written", ["yesterday", "2026-02-30", "14/03/26", 1e300, float("inf"), -5, True, [1], "9" * 99]
)
def test_what_is_no_time_is_refused(written):
    with pytest.raises(RecordError, match="cannot be read"):
        parse_time(written)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"role": "user", "content": "cut', "not valid JSON"),
        ('{"role": "user", "content": oops}', "not valid JSON"),
        ("plain words", "not valid JSON"),
        ("17", "not a JSON object"),
        ('{"content": "x"}', "no “role”"),
        ('{"role": "user"}', "no “content”"),
        ('{"role": "narrator", "content": "x"}', "“narrator” is unknown"),
        ('{"role": "user", "content": "x", "timestamp": "03/04/2026"}', "“03/04/2026” is ambiguous"),
        ('{"role": "user", "content": "x", "timestamp": "password=hunter22"}', "“password=[secret]”"),
        ('{"role": "user", "content": "x", "y": ' + "[" * 200 + "]" * 200 + "}", "limit of 200"),
        ('{"role": "user", "content": "x", "y": ' + "[" * 9000 + "]" * 9000 + "}", "limit of 200"),
        ('{"role": "user", "content": "x", "y": ' + "1" * 5000 + "}", "too long"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("array", [False, True])
def test_a_bad_record_is_reported_and_the_rest_goes_in(read, line, cause, array):
    first, second = CLEAN.splitlines()
    found = read(f"[\n{first},\n{line},\n{second}\n]" if array else f"\n{first}\n{line}\n{second}\n")
    assert found.messages == read(CLEAN).messages
    assert [(skipped.line, cause in skipped.reason) for skipped in found.skipped] == [(3, True)]


def test_nesting_up_to_the_limit_is_read(read):
    assert read('{"role": "user", "content": "x", "y": ' + "[" * 199 + "]" * 199 + "}\n").texts == ["x"]


@pytest.mark.parametrize("layout", [lines, json.dumps, lambda records: json.dumps({"messages": records}, indent=1)])
def test_an_oversized_record_is_refused_by_name(read, monkeypatch, layout):
    monkeypatch.setattr(json_lines, "MAX_RECORD", 2**18)
    monkeypatch.setattr(json_documents, "MAX_RECORD", 2**18)
    monkeypatch.setattr(json_documents, "_WINDOW", 2**12)
    found = read(layout([RECORDS[0], {"role": "user", "content": '\\"}' * 2**18}, RECORDS[1]]))
    assert found.messages == read(CLEAN).messages
    assert ["limit of 256 KiB" in skipped.reason for skipped in found.skipped] == [True]


@pytest.mark.parametrize("content", [json.dumps(RECORDS)[:-30], json.dumps({"messages": RECORDS}, indent=1)[:-30]])
def test_a_cut_document_keeps_its_whole_records(read, content):
    found = read(content)
    assert (found.texts, len(found.skipped)) == ([RECORDS[0]["content"]], 1)


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_cut_compressed_file_is_reported(read, compress):
    found = read(compress(lines({"role": "user", "content": f"line {n}"} for n in range(9000)).encode())[:-20])
    assert found.texts[0] == "line 0"
    assert "cut short" in found.skipped[-1].reason


@pytest.mark.parametrize("magic", [b"\x1f\x8b", b"\x28\xb5\x2f\xfd"])
def test_a_file_that_only_looks_compressed_is_reported(read, magic):
    assert ["compressed data" in skipped.reason for skipped in read(magic + b"\xff" * 50).skipped] == [True]


def test_a_file_joined_to_itself_holds_the_same_messages(read):
    assert read(CLEAN + CLEAN).messages == read(CLEAN).messages * 2


def test_control_characters_and_lone_surrogates_go_before_masking(read):
    record = {"role": "user", "content": "\x1b[31mpass\x00word=hunter22 \ud83d ok", "name": "A\x07\nB"}
    (message,) = read(json.dumps(record)).messages
    assert (message.text, message.speaker) == ("password=[secret]  ok", "A B")


@pytest.mark.parametrize("in_memory", [3, 100])
def test_each_repeat_is_a_message_of_its_own(read, monkeypatch, in_memory):
    monkeypatch.setattr(fingerprints, "_COUNTS_IN_MEMORY", in_memory)
    content = lines({"role": "user", "content": f"word {n % 7}"} for n in range(40))
    assert len({message.fingerprint for message in read(content).messages}) == 40


def test_a_flood_of_damage_is_summed_up(read):
    found = read(CLEAN + "oops\n" * 500)
    assert (len(found.skipped), found.skipped[-1].reason) == (101, "In all, 500 records had to be skipped.")


@pytest.mark.parametrize("text", ["é", "£5", "Ã© is how é looks when misread", "日本語"])
def test_utf8_is_never_taken_for_another_encoding(read, text):
    assert read(lines([{"role": "user", "content": text}])).texts == [text]


def test_a_record_in_another_encoding_than_its_file_is_reported(read):
    first, second = (lines([{"role": "user", "content": text}]) for text in ("Grüße aus Köln", "café"))
    found = read(first.encode() + second.encode("cp1252"))
    assert found.texts == ["Grüße aus Köln"]
    assert [(skipped.line, "not UTF-8" in skipped.reason) for skipped in found.skipped] == [(2, True)]
