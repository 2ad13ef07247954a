import pytest
from PySide6.QtCore import Qt

from afterword.domain.progress import no_progress
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from afterword.learning import imports
from afterword.system.options import MIRROR_FOLDER
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.scopes import ScopeBox
from tests.support.forgetting import texts
from tests.support.talk import eventually, teach, turn, write_history
from tests.support.window import click, close_dialog, menu_entries, open_dialog, open_page, shown_text

SAID = [turn("Personal: Likes tea."), turn("Personal: Has a cat.", "2026-04-01T12:00:00Z", conversation="cat")]


@pytest.fixture
def path(curator, tmp_path):
    return write_history(tmp_path / "chats.jsonl", SAID)


@pytest.mark.parametrize("wanted", [True, False])
async def test_a_large_import_shows_its_estimate_first(app, path, shell, monkeypatch, wanted):
    monkeypatch.setattr(imports, "LARGE_MESSAGES", 2)
    page = await open_page(shell, "imports")
    page.start_import([path])
    dialog = await open_dialog()
    assert "2 messages in 2 conversations" in shown_text(dialog)
    assert not await app.database.value("SELECT count(*) FROM jobs")
    if wanted:
        await close_dialog(shell, dialog, "Learn")
        await eventually(lambda: "2 proposals to review" in shown_text(page))
    else:
        click(dialog, "Take back…")
        await eventually(lambda: "Learn from this import?" not in shown_text(page))
        await close_dialog(shell, await open_dialog(), "Take back")
        assert not await texts(app)


async def test_an_import_is_reviewed_as_one_and_taken_back(app, path, shell):
    async with app.imports.importing([path], Origin.WINDOW, no_progress):
        await app.worker.work_now()
    page = await open_page(shell, "imports")
    click(page, "Review chats.jsonl")
    dialog = await open_dialog()
    model = dialog.findChild(EntryList).model()
    model.setData(model.index(0), False, Qt.ItemDataRole.CheckStateRole)
    await close_dialog(shell, dialog, "Approve 1, reject 1")
    assert await texts(app, "memories") == ["Likes tea"]
    click(page, "Take back chats.jsonl")
    await close_dialog(shell, await open_dialog(), "Take back")
    assert not await texts(app, "memories")
    assert "chats.jsonl" not in shown_text(page.imports)


async def test_an_imported_format_can_be_forgotten(app, curator, shell):
    await teach(app, *SAID)
    page = await open_page(shell, "imports")
    (action,) = menu_entries(page, "Forget a source")
    action.trigger()
    await close_dialog(shell, await open_dialog(), "Forget")
    assert not await texts(app)


async def test_the_running_app_keeps_the_markdown_folder_up_to_date(app, curator, shell, tmp_path):
    page = tmp_path / "vault" / "MEMORY.md"
    app.settings.set(MIRROR_FOLDER, str(page.parent))
    await eventually(page.exists)
    await teach(app, *SAID)
    await eventually(lambda: "Likes tea" in page.read_text())


async def test_agents_memory_is_found_and_imported_when_ticked(app, shell, user_home):
    (user_home / ".codex").mkdir()
    (user_home / ".codex" / "AGENTS.md").write_text("- Answer in few words.\n")
    page = await open_page(shell, "imports")
    click(page, "Find agents’ memory…")
    dialog = await open_dialog()
    assert not dialog.go.isEnabled()
    click(dialog, "Codex")
    await close_dialog(shell, dialog, "Import")
    await eventually(lambda: "1 proposal to review" in shown_text(page))


async def test_chats_with_no_project_are_called_private_and_can_be_shared(app, curator, shell, tmp_path):
    page = await open_page(shell, "imports")
    page.start_import([write_history(tmp_path / "chats.jsonl", [turn("Hello", cwd=None)])])
    await eventually(lambda: "1 private" in shown_text(page) and "came with no project" in shown_text(page))
    click(page, "Who may search chats.jsonl")
    dialog = await open_dialog()
    dialog.findChild(ScopeBox).choose(PERSONAL)
    await close_dialog(shell, dialog, "Save")
    assert await app.imports.scope_of(await app.imports.get("i1")) == PERSONAL
