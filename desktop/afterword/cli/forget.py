"""forget."""

import re
from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Command, confirm, origin, said_yes, yes_option
from afterword.cli.reports import Report, listed, progress
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.memories import Memory
from afterword.memory.projects import FolderProjects, project_ref
from afterword.privacy.erasing.preview import Preview
from afterword.privacy.erasing.targets import Target
from afterword.text.display import printable, shorten

_ATTACHMENT = re.compile(r"a[0-9]{1,15}")


@click.command(cls=Command)
@click.argument("refs", metavar="[ID]...", nargs=-1)
@click.option("--conversation", metavar="ID", help="A conversation, by its source's own id.")
@click.option(
    "--project",
    metavar="DIR",
    help="The conversations and memories of a project, and of those below its folder. A project's id works too.",
)
@click.option("--source", metavar="NAME", help="Everything from a source or an agent.")
@yes_option
async def forget(
    app: App, refs: tuple[str, ...], conversation: str | None, project: str | None, source: str | None
) -> Report:
    """Erase memories, attachments, a conversation, a project or a source for good.

    It shows what will go and asks first. A memory takes its earlier versions, its quotes and the sentences that
    repeat it. A conversation takes the memories that have no other evidence. There is no undo.
    """
    if sum(given is not None for given in (refs or None, conversation, project, source)) != 1 or project == "":
        raise UsageError("Say what to forget.", "Give ids, or one of --conversation, --project and --source.")
    ids = dict.fromkeys(map(printable, refs))
    memories = tuple(ref for ref in ids if not _ATTACHMENT.fullmatch(ref))
    attachments = tuple(int(ref[1:]) for ref in ids if _ATTACHMENT.fullmatch(ref))
    contents = await _contents(app, Path(project)) if project else FolderProjects((), ())
    target = (
        Target.of_projects(contents.projects) if project else Target(memories, conversation, None, source, attachments)
    )
    if not said_yes():
        preview = await app.purge.preview(target, progress)
        confirm(_described(contents, preview), "Forget it for good?")
    gone = await app.purge.forget(target, origin(), progress)
    still_on = source in await app.capture.enabled()
    return Report(
        _json(gone) | {"projects_left": [project_ref(left) for left in contents.shared]},
        f"Forgot {', '.join(gone.lines())}." if gone.lines() else "There was nothing left to forget.",
        "\n".join([*_staying(gone), *_left(contents)]),
        *gone.on_servers,
        f"New conversations are still read. To stop that, run `afterword sources off {source}`." if still_on else "",
    )


async def _contents(app: App, folder: Path) -> FolderProjects:
    by_id = [project for project in await app.projects.all() if project_ref(project) == str(folder)]
    contents = await app.projects.contents(by_id[0] if by_id and not folder.exists() else folder)
    if not contents.projects:
        action = "\n".join(_left(contents)) or "`afterword projects` lists their folders."
        raise NotFoundError(f"Nothing is stored for a project in {printable(str(folder.absolute()))}.", action)
    return contents


def _left(contents: FolderProjects) -> list[str]:
    commands = [f"{project.name}: afterword forget --project {project_ref(project)}" for project in contents.shared]
    return listed("Projects that stay, since they have a clone elsewhere too", commands)


def _described(contents: FolderProjects, preview: Preview) -> str:
    # A folder stands for its whole repository and all below it, which may be more than the person had in mind.
    folders = [project.folder for project in contents.projects]
    where = f" from the project in {folders[0]}" if len(folders) == 1 else ""
    return "\n".join(
        [
            f"This erases {', '.join(preview.lines()) or 'nothing'}{where}. There is no undo.",
            *listed("Projects", [] if where else folders),
            *listed("Memories", [_named(memory) for memory in preview.memories]),
            *listed("Sentences", [f"“{shorten(sentence, 150)}”" for sentence in preview.sentences]),
            *listed("Attachments", [shorten(name, 150) for name in preview.attachments]),
            *_staying(preview),
            *_left(contents),
            *preview.on_servers,
        ]
    )


def _staying(preview: Preview) -> list[str]:
    hidden = [f"“{shorten(sentence, 150)}”" for sentence in preview.hidden]
    return [
        *listed("Sentences that may repeat it. They stay, hidden from all but you", hidden),
        *listed("Similar memories that stay", [_named(memory) for memory in preview.staying]),
        *listed("Files that still show it, until you forget them too", [f"{a.ref}  {a.name}" for a in preview.showing]),
    ]


def _named(memory: Memory) -> str:
    return f"{memory.id}  {shorten(memory.text, 150)} ({memory.scope.label}{', earlier' if memory.replaced_by else ''})"


def _json(gone: Preview) -> dict[str, object]:
    """Ids and counts only: a script's log should not become the last copy."""
    return {
        "memories": [memory.id for memory in gone.memories],
        "similar": [memory.id for memory in gone.staying],
        "quotes": gone.quotes,
        "changes": gone.changes,
        "conversations": gone.conversations,
        "messages": gone.messages,
        "attachments": len(gone.attachments),
        "still_shown_in": [attachment.ref for attachment in gone.showing],
        "sentences": len(gone.sentences),
        "hidden": len(gone.hidden),
    }
