"""An export replaces only what an export wrote."""

import re

import pytest

from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from tests.support.talk import say, turn


@pytest.fixture(autouse=True)
async def _something_to_export(app):
    await app.manual_edits.remember("Plays the oboe", PERSONAL, Origin.SCRIPT)
    await say(app, turn("I play the oboe."))


@pytest.mark.parametrize("content", [b"Chapter 1\n", b"\xff\xfe\x00", b'{"id": 1, "content": "Mine"}\n', b"[1]"])
def test_a_file_of_the_persons_needs_a_yes(cli, tmp_path, content):
    (thesis := tmp_path / "thesis.txt").write_bytes(content)
    assert "--yes" in cli.run("export", "memories", "-o", thesis, code=2).stderr
    assert thesis.read_bytes() == content


@pytest.mark.parametrize("kind", ["messages", "memories"])
def test_an_export_is_replaced_until_it_is_edited(cli, home, tmp_path, kind):
    export = ("export", kind, "-o", path := tmp_path / "out.jsonl")
    cli.run(*export)
    home.exports.unlink()  # as after an upgrade
    cli.run(*export)
    cli.run(*export)
    path.write_text(edited := path.read_text().replace("oboe", "tuba"))
    cli.run(*export, code=2)
    home.exports.unlink()
    cli.run(*export, code=2)
    assert path.read_text() == edited
    cli.run(*export, "--yes")
    assert "oboe" in path.read_text()


@pytest.mark.parametrize("has_checksum", [True, False])
async def test_a_page_is_rewritten_until_it_is_edited(app, cli, tmp_path, has_checksum):
    def save(added=""):
        text = page.read_text() if has_checksum else re.sub("checksum: .*\n", "", page.read_text())
        page.write_text(text + added, newline="\r\n")

    export, page = ("export", "markdown", "-o", tmp_path / "notes"), tmp_path / "notes" / "MEMORY.md"
    cli.run(*export)
    save()
    await app.manual_edits.remember("Keeps ferrets", PERSONAL, Origin.SCRIPT)
    cli.run(*export)
    assert "ferrets" in page.read_text()
    save("Call the vet.\n")
    assert "MEMORY.md" in cli.run(*export, code=2).stderr
    assert "Call the vet." in page.read_text()
    cli.run(*export, "--yes")
    assert "Call the vet." not in page.read_text()
