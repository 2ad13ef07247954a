import re
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from afterword.capture.redaction import Masker
from afterword.domain.errors import AfterwordError, SettingsError, StorageError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING
from afterword.memory.export_folder import PageFolder
from afterword.memory.export_markdown import read_pages
from afterword.memory.export_markup import blocks, file_stem
from afterword.store import marks, upgrades
from afterword.system.options import MIRROR_FOLDER, MIRROR_PRIVATE
from tests.support.curators import MarkedCurator
from tests.support.forgetting import ALLERGY, forget
from tests.support.talk import learn, teach, turn, write_history

PIECES = ["<img src=x>", "![a](http://x.invalid)", "![[a]]", "[[a]]", "[a]: b", "$$", "%%", "==", "#a", "---", "```"]
PIECES += ["````js", "~~~", "\n", "\n\n", "\r", "\\", " ", "    ", "a", "1.", ">", "|", "&lt;", "_", "`", "<!--", "^"]
HISTORY = [
    turn("Personal (home): Lives in Leeds.", "2025-01-01T12:00:00Z", conversation="old"),
    turn("Personal (home): Lives in Porto. Private: Sees a therapist.", cwd="/nowhere/atlas"),
    turn("Project: Uses pnpm.\n\n```sh\npnpm add <name>\n```", "2026-03-02T12:00:00Z", cwd="/nowhere/atlas"),
]


@pytest.fixture
async def app(app):
    app.curator = MarkedCurator()
    return app


@pytest.fixture
def vault(app, tmp_path):
    app.settings.set(MIRROR_FOLDER, str(tmp_path / "vault"))
    return tmp_path / "vault"


def pages(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def everything(folder):
    return "\n".join(f"{name}\n{text}" for name, text in pages(folder).items())


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_stays_text(text):
    parts = list(blocks(text))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse("\n\n".join([*parts, "end"]))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close", "fence"}
    assert {child.type for token in tokens for child in token.children or ()} <= {"text", "hardbreak"}
    assert tokens[-2].content == "end"
    prose = re.sub(r"\\.", "_", "\n".join(part for part in parts if not part.startswith("```")))
    assert not re.search(r"\[\[|\$|%%|==|(^| )#a", prose)
    if "```" not in text:
        shown = "".join(child.content for token in tokens[:-2] for child in token.children or ())
        assert "".join(shown.split()) == "".join(text.split())


@given(st.text() | st.sampled_from(["CON", "../../x", "a" * 400, "नमस्ते" * 40]))
def test_any_title_makes_a_safe_name(title):
    stem = file_stem(title)
    assert not re.search(r"""[\s./\\:*?"<>|#%()\[\]\x00-\x1f]|^con$""", stem, re.IGNORECASE)
    assert len(stem.encode()) <= 81


async def test_an_export_has_all_kinds_of_page_and_its_links_lead_somewhere(app, tmp_path):
    await teach(app, *HISTORY)
    await PageFolder(tmp_path, "export").write(await read_pages(app.database, EVERYTHING))
    found = pages(tmp_path)
    assert re.search(r"Facts\n\n- Lives in Porto.*No longer current\n\n- Lives in Leeds", found["MEMORY.md"], re.DOTALL)
    assert "therapist" in found["MEMORY.md"]
    assert "Uses pnpm" in found["projects/atlas.md"]
    assert "Uses pnpm" in found["daily/2026-03-02.md"]
    assert "```\npnpm add <name>\n```" in everything(tmp_path / "conversations")
    links = [(name, link) for name, text in found.items() for link in re.findall(r"\]\((.*?)\)", text)]
    assert len(links) == 5
    assert all(((tmp_path / name).parent / unquote(link)).is_file() for name, link in links)


async def test_a_mirror_leaves_out_what_is_private_rejected_or_undecided(app, vault):
    await teach(app, *HISTORY, turn("A chat about otters.", conversation="no project"))
    await learn(app, turn("Personal: Smokes cigars.", conversation="b", cwd="/nowhere/atlas"))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await learn(app, turn("Personal: Plays the oboe.", conversation="c", cwd="/nowhere/atlas"))
    for private in (False, True, False):
        app.settings.set(MIRROR_PRIVATE, private)
        await app.mirror.update()
        shown = {word for word in ("Porto", "therapist", "otters", "cigars", "oboe") if word in everything(vault)}
        assert shown == ({"Porto", "therapist", "otters"} if private else {"Porto"})


async def test_only_what_changed_is_written_again_and_a_deleted_page_comes_back(app, vault):
    await teach(app, *HISTORY)
    await app.mirror.update()
    before = {path: path.stat().st_ino for path in vault.rglob("*.md")}
    await teach(app, turn("Personal: Likes tea.", "2026-04-01T12:00:00Z", conversation="tea"))
    await app.mirror.update()
    assert [path.name for path, inode in before.items() if path.stat().st_ino != inode] == ["MEMORY.md"]
    (talk,) = (vault / "conversations").iterdir()
    talk.unlink()
    await app.mirror.update()
    assert talk.exists()


async def test_what_is_masked_later_leaves_a_page_that_the_app_had_written(app, vault, monkeypatch):
    said = ("Hello.", "The root password is Xq81mZ0pLw7Kd2")
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(Masker, "variants", lambda _, text, *__, **___: [text])
        await teach(app, *(turn(text, cwd="/nowhere/atlas") for text in said))
    await app.mirror.update()
    assert "Xq81m" in everything(vault)
    async with app.database.transaction() as tx:
        await marks.put(tx, upgrades.REPEATS)
    await app.remasking.step()
    assert "Xq81m" not in everything(vault)


async def test_the_persons_files_are_never_touched(app, vault):
    await teach(app, *HISTORY, *ALLERGY)
    vault.mkdir()
    (vault / "MEMORY.md").write_text("My own notes")
    with pytest.raises(AfterwordError, match="will not overwrite"):
        await app.mirror.update()
    copy = (vault / "projects/atlas.md").read_text()
    (vault / "projects/atlas copy.md").write_text(copy)
    await forget(app, "Allergic to hazelnuts")
    app.settings.set(MIRROR_FOLDER, "")
    await app.mirror.update()
    assert pages(vault) == {"MEMORY.md": "My own notes", "projects/atlas copy.md": copy}


async def test_forgetting_says_so_while_the_folder_is_away_and_finishes_later(app, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    app.settings.set(MIRROR_FOLDER, str(drive / "vault"))
    await teach(app, *ALLERGY)
    await app.mirror.update()
    drive.rename(tmp_path / "away")
    with pytest.raises(StorageError, match="not finished"):
        await forget(app, "Allergic to hazelnuts")
    (tmp_path / "away").rename(drive)
    assert "hazelnuts" in everything(drive)
    assert await app.purge.resume()
    assert "hazelnuts" not in everything(drive)


async def test_a_folder_that_was_given_up_while_it_was_away_is_emptied_when_it_is_back(app, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    app.settings.set(MIRROR_FOLDER, str(drive / "vault"))
    await teach(app, *ALLERGY)
    await app.mirror.update()
    drive.rename(tmp_path / "away")
    app.settings.set(MIRROR_FOLDER, "")
    await app.mirror.update()
    (tmp_path / "away").rename(drive)
    assert "hazelnuts" in everything(drive)
    await forget(app, "Allergic to hazelnuts")
    assert "hazelnuts" not in everything(drive)


@pytest.mark.parametrize("folder", ["notes", "{home}/backups/notes", "{home}/settings.toml", "{home}/no/such"])
async def test_a_bad_folder_is_named(app, folder):
    app.settings.set(MIRROR_FOLDER, folder.format(home=app.home.root))
    with pytest.raises(SettingsError, match=r"mirror\.folder"):
        await app.mirror.update()


def test_the_commands_and_a_mirror_with_the_app_closed(cli, tmp_path):
    cli.run("config", "set", "mirror.folder", "vault", cwd=tmp_path)
    cli.run("remember", "Likes <b>tea</b>")
    assert r"Likes \<b>tea" in pages(tmp_path / "vault")["MEMORY.md"]
    assert cli.json("export", "markdown", "-o", tmp_path / "out")["pages"] == 2
    assert cli.json("export", "markdown")["pages"][0]["text"] in pages(tmp_path / "out")["MEMORY.md"]
    assert "will not overwrite" in cli.run("export", "markdown", "-o", tmp_path / "vault", code=1).stderr
    assert "not a folder" in cli.run("export", "markdown", "-o", write_history(tmp_path / "f", []), code=1).stderr
