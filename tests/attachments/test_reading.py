"""What is read of each kind of file, and what happens to one that cannot be read."""

import asyncio
import io
import os
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from afterword.attachments import extraction, reading
from afterword.attachments.extraction import extract
from afterword.capture.redaction import Masker
from afterword.domain.attachments import Reading
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING
from tests.support.attachments import keep, pdf, read, screenshot, with_file
from tests.support.talk import learn, say, turn

KEY = "Zk8Qw3vB7nXp2LmR9tYc4HdF"
NOTE = "Café orders for Zoë\nThe crème supplier is paid in €."
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"


def extracted(tmp_path, content, media_type="application/octet-stream", has_ocr=True):
    (path := tmp_path / "file").write_bytes(content)
    return extract(path, media_type, Masker(), has_ocr)


def vast_picture():
    Image.new("1", (7000, 7000)).save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def loaded_libraries():
    return Path("/proc/self/maps").read_text()


def hang(path, *rest):
    return time.sleep(600) if b"hang" in path.read_bytes() else extract(path, *rest)


def crash(path, *rest):
    return os._exit(1) if b"crash" in path.read_bytes() else extract(path, *rest)


@pytest.fixture(autouse=True)
def _child_finds_these_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_text_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    assert extracted(tmp_path, NOTE.replace("\n", newline).encode(encoding)) == (Reading.READ, NOTE, False)


def test_a_log_loses_its_colours(tmp_path):
    assert extracted(tmp_path, b"\x1b[1;31mFAILED\x1b[0m test_cart\n").text == "FAILED test_cart"


def test_a_pdf_has_its_wrapped_sentences_joined_and_a_wrapped_key_masked(tmp_path):
    lines = ("The warehouse in Rotterdam closes for", "stocktaking in May.", f"API_KEY={KEY}", "p2LmR9t")
    text = "The warehouse in Rotterdam closes for stocktaking in May.\nAPI_KEY=[secret]"
    assert extracted(tmp_path, pdf(*lines)) == (Reading.READ, text, True)


def test_a_key_whose_name_was_garbled_or_that_was_split_is_masked(tmp_path):
    found = extracted(tmp_path, pdf(f"GITHUB T0KFN ghp {KEY}", f"API_KEY={KEY[::-1]} Hd7fQ and so on"))
    assert found.text == "GITHUB T0KFN ghp [secret]\nAPI_KEY=[secret] and so on"


@pytest.mark.parametrize(
    ("make", "media_type", "outcome"),
    [
        (lambda: screenshot("Cut short")[:400], "image/png", Reading.DAMAGED),
        (lambda: b"<html>Not found</html>", "image/png", Reading.DAMAGED),
        (lambda: b"%PDF-1.7\nnothing more", "application/pdf", Reading.DAMAGED),
        (lambda: pdf("Locked", trailer=LOCK), "application/pdf", Reading.ENCRYPTED),
        (lambda: pdf("Long", pages=extraction.MOST_PAGES + 1), "application/pdf", Reading.TOO_MANY_PAGES),
        (vast_picture, "image/png", Reading.TOO_MANY_PIXELS),
        (lambda: b"a line\n" * extraction.MOST_TEXT_BYTES, "text/plain", Reading.TOO_MANY_BYTES),
        (lambda: b"%PDF-" + bytes(extraction.MOST_BYTES), "application/pdf", Reading.TOO_MANY_BYTES),
        (lambda: b"PK\3\4" + bytes(range(256)), "application/zip", Reading.UNSUPPORTED),
    ],
)
def test_a_bad_file_has_no_text_and_a_reason(tmp_path, make, media_type, outcome):
    assert extracted(tmp_path, make(), media_type) == (outcome, "", False)
    assert outcome.note.startswith("Its text was not read: ")


@pytest.mark.parametrize(("reader", "outcome"), [(hang, Reading.SLOW), (crash, Reading.CRASHED)])
async def test_a_file_that_stops_the_reader_is_kept_once_and_holds_up_nothing(app, monkeypatch, reader, outcome):
    monkeypatch.setattr(reading, "extract", reader)
    await keep(app, with_file("First.", b"The harbour opens at six."))
    monkeypatch.setattr(reading, "SECONDS", 1 if reader is hang else 60)
    await say(app, with_file("Second.", reader.__name__.encode(), conversation="bad"))
    under_way = asyncio.create_task(app.attachment_reader.catch_up())
    assert (await learn(app)).learned == 1
    assert "opens at six" in (await app.recall.answer("harbour", EVERYTHING, 500)).text
    await under_way
    monkeypatch.setattr(reading, "SECONDS", 60)
    monkeypatch.setattr(reading, "extract", extract)  # a second try would now succeed
    bad, good = await keep(app, with_file("Third.", b"Later text.", conversation="good"))
    assert (bad.reading, good.reading) == (outcome, Reading.READ)
    await app.attachment_reader.read_again(bad.id)
    await app.attachment_reader.catch_up()
    assert (await app.attachments.get(bad.id)).reading is Reading.READ


async def test_without_ocr_it_says_so_and_catches_up_later(app, monkeypatch):
    monkeypatch.setattr(reading, "ocr_is_installed", lambda: False)
    picture, scan, text = await keep(
        app,
        with_file("Why?", screenshot("Connection refused by upstream", f"DB_PASSWORD={KEY}"), "image/png"),
        with_file("And this?", screenshot("Delivery note for the quarry", kind="PDF"), "application/pdf"),
        with_file("Or this?", pdf("It needs no OCR."), "application/pdf"),
    )
    assert [one.reading for one in (picture, scan, text)] == [Reading.NO_OCR, Reading.NO_OCR, Reading.READ]
    (problem,) = await app.problems.current()
    assert "OCR is not installed" in problem.title
    assert "[ocr]" in problem.action

    monkeypatch.setattr(reading, "ocr_is_installed", lambda: True)
    await app.attachment_reader.catch_up()
    assert (await app.attachments.text(picture.id)).endswith("Connection refused by upstream\nDB_PASSWORD=[secret]")
    assert (await app.attachments.get(picture.id)).held_back
    assert "quarry" in await app.attachments.text(scan.id)
    assert await app.problems.current() == []
    if sys.platform == "linux":
        loaded = await app.attachment_reader.child.call(loaded_libraries)
        assert "cv2" in loaded
        assert "libQt" not in loaded
    assert not {"cv2", "rapidocr"} & sys.modules.keys()


async def test_it_is_named_after_its_conversation_unless_the_person_named_it(app):
    found = await read(
        app,
        turn("Fix the login redirect."),
        with_file("Here.", b"one", name="image.png"),
        with_file("And here.", b"two"),
        with_file("The spec.", b"three", name="oauth-notes.md"),
    )
    assert [(one.name, one.message) for one in found] == [
        ("Fix the login redirect.png", "Here."),
        ("Fix the login redirect (2).txt", "And here."),
        ("oauth-notes.md", "The spec."),
    ]


async def test_one_with_no_request_is_named_after_the_reply(app):
    (one,) = await read(app, with_file("", b"one"), turn("That is the harbour rota.", role="assistant"))
    assert one.name == "That is the harbour rota.txt"


async def test_one_that_arrives_during_a_backlog_is_read_next(app, monkeypatch):
    await learn(app, *(with_file(f"Look at {n}.", b"old %d" % n) for n in range(3)))
    order, call = [], app.attachment_reader.child.call

    async def noting(work, path, *rest):
        order.append(path.read_bytes())
        if len(order) == 1:
            await learn(app, with_file("And this.", b"new", conversation="later"))
        return await call(work, path, *rest)

    monkeypatch.setattr(app.attachment_reader.child, "call", noting)
    await app.attachment_reader.catch_up()
    assert order == [b"old 2", b"new", b"old 1", b"old 0"]


async def test_the_text_of_a_file_that_is_rejected_while_it_is_read_is_not_stored(app, monkeypatch):
    await learn(app, with_file("See this.", NOTE.encode()))
    [waiting], life_facts = await app.inbox.all_attachments(), app.encoder.life_facts

    async def reject_meanwhile(sentences):
        await app.review.reject(Selection(attachments=(waiting,)), Origin.SCRIPT)
        await app.review.delete_rejected_files()
        return await life_facts(sentences)

    monkeypatch.setattr(app.encoder, "life_facts", reject_meanwhile)
    await app.attachment_reader.catch_up()
    assert await app.attachments.text(waiting) == ""
