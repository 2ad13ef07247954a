"""What packaging/screenshots runs: on a desktop of its own where that can be had, else offscreen."""

import asyncio
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from afterword.agents.setup.service import Setup
from afterword.app import open_app
from afterword.cli.demo_home import fill_demo_home, move_into, project_folder, throwaway_home
from afterword.domain.review import Origin
from afterword.memory.projects import project_ref
from afterword.memory.rules import About, Action, Rule
from afterword.store.grants import Grant
from afterword.system.options import EMBEDDING_MODEL
from afterword.ui.loop import Loop
from afterword.ui.sections import PAGES
from afterword.ui.tray_app import TrayApp
from tests.support.desktop import desktop, missing_programs
from tests.support.transcripts import ClaudeCodeSession, CodexSession
from tests.support.window import RecordingNotifier, click, open_dialog, open_page, settled

FOR_THE_MANUAL = {f"{page}-full-light": page for page in ("inbox", "memories", "project", "agents")} | {
    "conversations-full-light": "reader"
}


def dark_palette():
    palette = QPalette(QColor("#3a3d42"), QColor("#2a2c30"))
    roles = {"Base": "#1f2124", "Highlight": "#3d84c6", "HighlightedText": "#ffffff", "PlaceholderText": "#8d9096"}
    roles |= dict.fromkeys(("Text", "WindowText", "ButtonText"), "#e9eaec")
    for role, colour in roles.items():
        palette.setColor(QPalette.ColorRole[role], QColor(colour))
    for role in ("Text", "WindowText", "ButtonText"):
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], QColor("#7c7f85"))
    return palette


async def photograph_wizard(shell, folder):
    user_home = shell.app.home.root.parent
    sessions = [kind(user_home).user("Hello") for kind in (ClaudeCodeSession, CodexSession)]
    shell.show_wizard()
    wizard = await open_dialog()
    click(wizard, "Next")
    click(wizard, "Claude Code")
    await asyncio.sleep(0.2)
    wizard.grab().save(str(folder / "wizard.png"), quality=0)
    click(wizard, "Cancel")
    for session in sessions:
        session.path.unlink()


async def pose(shell, name):
    """Open a page on what shows it best."""
    app = shell.app
    if name == "project":
        shell.show(name, project_ref(await app.projects.find(project_folder(app, "trailmap"))))
        return
    page = await open_page(shell, name)
    if name in ("inbox", "memories"):
        page.list.choose(next(entry.key for entry in page.list.entries if entry.parts))
        page.list.setFocus()
    elif name == "conversations":
        lesson = next(memory for memory in await app.memories.page() if memory.statement.is_lesson)
        shell.show(name, lesson.evidence[0])


async def photograph(home, folder, names):
    themes = {"light": QApplication.palette(), "dark": dark_palette()}
    async with open_app(home) as app:
        move_into(home)
        app.settings.set(EMBEDDING_MODEL, "off")
        for content in ("empty", "full"):
            if content == "full":
                await fill_demo_home(app)
                await app.attachment_reader.catch_up()
                await Setup(app).add(Grant("claude-code", archive=True), Origin.WINDOW)
                await app.rules.set(Rule(About.CHANGES, Action.APPROVE, "codex"), Origin.WINDOW)
                await app.rules.set(Rule(About.ATTACHMENTS, Action.IGNORE, "codex"), Origin.TERMINAL)
            shell = TrayApp(app, RecordingNotifier())
            async with shell.running():
                if content == "empty":
                    await photograph_wizard(shell, folder)
                for shot, page, theme in ((f"{p}-{content}-{t}", p, t) for p in PAGES for t in themes):
                    if names is None or shot in names:
                        QApplication.setPalette(themes[theme])
                        await (pose if content == "full" else open_page)(shell, page)
                        await settled(shell)
                        await asyncio.sleep(0.3)
                        shell.window.grab().save(str(folder / f"{names[shot] if names else shot}.png"), quality=0)


def main(arguments):
    everything = arguments[:1] == ["--all"]
    folder = Path(arguments[1] if everything else "docs/images").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with throwaway_home() as home, ExitStack() as stack:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        if not missing_programs():
            os.environ.update(stack.enter_context(desktop(home.root.parent, size="2400x1600")).env)
            os.environ["QT_SCALE_FACTOR"] = "1" if everything else "2"
        qt = QApplication([])
        qt.setQuitOnLastWindowClosed(False)
        if QFontDatabase.hasFamily("Noto Sans"):
            qt.setFont(QFont("Noto Sans", 10))
        with asyncio.Runner(loop_factory=lambda: Loop(qt)) as runner:
            runner.run(photograph(home, folder, None if everything else FOR_THE_MANUAL))
        qt.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:])
