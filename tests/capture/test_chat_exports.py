import json
import zipfile

import pytest

from tests.support.captured import Read, exported, texts
from tests.support.exports import START, chatgpt, claude_ai, write_zip
from tests.support.stores import write_json
from tests.support.transcripts import PNG

TALK = [(True, "I moved to Málaga."), (False, "Noted.")]
UPLOAD = "file-Ab3Ab3Ab3Ab3Ab3Ab3Ab3A"


@pytest.mark.parametrize(("export", "source"), [(chatgpt, "chatgpt"), (claude_ai, "claude-ai")])
async def test_a_later_export_in_shards_adds_only_what_is_new(app, tmp_path, export, source):
    await app.capture.import_paths([write_json(tmp_path / "conversations.json", [export(TALK)])])
    shards = {
        "conversations-000.json": json.dumps([export([*TALK, (True, "Thanks.")])]),
        "conversations-001.json": json.dumps([export(TALK, "second")]),
        "user.json": '{"email": "ana@example.com"}',
    }
    report = await app.capture.import_paths([write_zip(tmp_path / "my export é.zip", shards)])
    assert (report.conversations, report.messages, report.new_messages, report.skipped) == (2, 5, 3, ())
    first = (await exported(app))[0]
    assert (first["source"], first["title"], first["timestamp"][:19]) == (source, "Bees", "2025-06-15T15:06:40")


@pytest.mark.parametrize("export", [chatgpt, claude_ai])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_people_save_them(tmp_path, export, encoding):
    def shouting(value):
        if isinstance(value, dict):
            return {key.upper(): shouting(item) for key, item in value.items()}
        return list(map(shouting, value)) if isinstance(value, list) else value

    clean = Read(write_json(tmp_path / "clean.json", [export(TALK)])).messages
    for layout in (export(TALK), {"conversations": [export(TALK)]}, shouting([export(TALK)])):
        text = json.dumps(layout, indent=4, ensure_ascii=False).replace("\n", "\r\n\r\n")
        (tmp_path / "saved.txt").write_bytes(text.encode(encoding))
        assert Read(tmp_path / "saved.txt").messages == clean != []


def test_chatgpt_gives_the_spoken_turns_of_the_branch_last_seen(tmp_path):
    spoken = {"content_type": "multimodal_text", "parts": [{"content_type": "audio_transcription", "text": "Aloud"}]}
    turns = [
        (True, {"content": {"content_type": "user_editable_context", "parts": ["Custom instructions"]}}),
        (True, {"metadata": {"is_visually_hidden_from_conversation": True}}),
        (True, {"content": spoken, "create_time": None}),
        (False, {"recipient": "bio"}),
        (False, {"author": {"role": "tool"}}),
        (False, "It is so. \ue200cite\ue202turn0search1\ue201"),
    ]
    kept, unmarked = chatgpt(turns), chatgpt(TALK, "unmarked", current_node=None)
    for each in (kept, unmarked):
        edited = {"author": {"role": "user"}, "content": {"parts": ["Edited away"]}, "create_time": START - 1}
        each["mapping"]["edit"] = {"parent": "root", "message": edited}
    unmarked["mapping"]["root"]["parent"] = "root"
    read = Read(write_json(tmp_path / "a.json", [kept, unmarked, chatgpt(TALK, "private", is_do_not_remember=True)]))
    assert read.texts == ["Aloud", "It is so.", *(text for _, text in TALK)]
    assert read.messages[0].said_at == START * 1000


@pytest.mark.parametrize("packed", [False, True])
async def test_chatgpts_uploads_are_attachments_and_never_conversations(app, tmp_path, packed):
    pointers = [{"content_type": "image_asset_pointer", "asset_pointer": f"sediment://{i}"} for i in (UPLOAD, "gone")]
    members = {
        "conversations.json": json.dumps([chatgpt([(True, {"content": {"parts": ["Look.", *pointers]}})])]).encode(),
        "conversation_asset_file_names.json": json.dumps({f"{UPLOAD}.dat": "hive.png"}).encode(),
        f"{UPLOAD}.dat": PNG,
        f"{UPLOAD}9-training.jsonl": b'{"role": "user", "content": "I am a pirate."}',
    }
    for name, content in {} if packed else members.items():
        (tmp_path / name).write_bytes(content)
    await app.capture.import_paths([write_zip(tmp_path / "a.zip", members) if packed else tmp_path])
    assert await texts(app) == ["Look."]
    assert tuple(await app.database.one("SELECT name, media_type FROM attachments")) == ("hive.png", "image/png")


def test_an_upload_that_cannot_be_read_does_not_cost_its_message(tmp_path):
    pointer = {"content_type": "image_asset_pointer", "asset_pointer": f"sediment://{UPLOAD}"}
    export = json.dumps([chatgpt([(True, {"content": {"parts": ["Look.", pointer]}})])])
    path = write_zip(tmp_path / "a.zip", {"conversations.json": export})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(f"{UPLOAD}.dat", PNG)
    read = Read(path)
    assert read.texts == ["Look."]
    assert ["attachment could not be read" in skipped.reason for skipped in read.skipped] == [True]


def test_claude_gives_neither_thinking_nor_documents(tmp_path):
    conversation = claude_ai([(True, "one"), (False, "Thinking aloud"), (True, "two"), (True, "")])
    first, reply, second, last = conversation["chat_messages"]
    first |= {"content": [], "attachments": [{"extracted_content": "A document"}]}
    reply["content"] = [{"type": "thinking", "thinking": "Thinking aloud"}]
    second["created_at"], last["sender"] = "03/04/2026", "humano"
    read = Read(write_json(tmp_path / "a.json", [conversation]))
    assert (read.texts, "“03/04/2026” is ambiguous" in read.skipped[0].reason) == (["one"], True)
    assert "“humano” is unknown" in read.skipped[1].reason


async def test_a_manifest_says_which_file_to_fetch_and_keeps_its_links_to_itself(app, tmp_path):
    files = [
        {"filename": f"{kind}-000.zip", "url": "https://example.com/once"} for kind in ("conversations", "projects")
    ]
    report = await app.capture.import_paths([write_json(tmp_path / "manifest.json", {"data_files": files})])
    (skipped,) = report.skipped
    assert report.read_nothing
    assert "Download conversations-000.zip by" in skipped.reason
    assert "example.com" not in skipped.reason


@pytest.mark.parametrize(
    ("parents", "leaf", "shown"),
    [
        ([None, 0, 1, 2, 1, 4], None, "0145"),  # the second prompt was edited
        ([None, 0, 1, 2, 1, 4], 3, "0123"),  # and the person went back
        ([None, 0, None, 2, 3, 4], None, "2345"),  # the first was edited
        ([None, 0, 1, "gone", 3, 4], None, "012345"),
        ([None] * 6, None, "012345"),
    ],
)
def test_claude_gives_only_the_branch_last_seen(tmp_path, parents, leaf, shown):
    conversation = claude_ai([(number % 2 == 0, str(number)) for number in range(6)])
    ids = {number: message["uuid"] for number, message in enumerate(conversation["chat_messages"])}
    root = "00000000-0000-4000-8000-000000000000"
    for message, parent in zip(conversation["chat_messages"], parents, strict=True):
        message["parent_message_uuid"] = ids.get(parent, parent or root)
    conversation["current_leaf_message_uuid"] = ids.get(leaf)
    assert "".join(Read(write_json(tmp_path / "a.json", [conversation])).texts) == shown
