"""Asks whether the person's own agents may learn: in a dialog, and for a home from before by a banner in the inbox."""

from PySide6.QtWidgets import QLayout

from afterword.domain.review import Origin
from afterword.learning.models.headless import HeadlessModel
from afterword.maintenance import own_agent
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.layout import column
from afterword.ui.parts.notes import Note
from afterword.ui.parts.text import Label

GAIN = "Your agent finds the rules behind your corrections, and the lessons of the work. You still approve each."

_WIDTH = 560


def terms_layout(terms: dict[str, str], spacing: int) -> QLayout:
    points = (column(Label(title, bold=True), Label(text), spacing=2) for title, text in terms.items())
    return column(*points, spacing=spacing)


async def ask_about_own_agent(page: Page, agents: list[HeadlessModel], *, may_decline: bool) -> None:
    """Closing it is no answer."""
    app, names = page.app, own_agent.names_of(agents)
    title, terms = f"Have {names} propose memories?", terms_layout(own_agent.terms(app, agents), 12)
    dialog = Dialog(page, title, GAIN, terms, verb=f"Use {names}", cancel="Not now", width=_WIDTH, wary=True)
    if may_decline:
        dialog.add_button("Keep the built-in curator")
    await dialog.ask(
        lambda: (own_agent.agree if dialog.pressed is dialog.go else own_agent.decline)(app, Origin.WINDOW)
    )


async def own_agent_note(page: Page) -> Note | None:
    """Until the question is answered."""
    agents = await own_agent.to_ask_about(page.app)
    offer = ("Read and decide…", page.doing(ask_about_own_agent, page, agents, may_decline=True))
    return Note(f"{own_agent.names_of(agents)} can propose better memories", GAIN, [offer]) if agents else None
