"""Projects that may be one. Merging cannot be undone, so the person decides."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from afterword.domain.scope import Project
from afterword.memory.places import folder_key, values_of
from afterword.memory.project_folders import ProjectFolders, covers
from afterword.memory.repositories import recorded_worktrees


@dataclass(frozen=True, slots=True)
class MergeSuggestion:
    into: Project
    reason: str  # a sentence


def suggested_merges(projects: Sequence[ProjectFolders]) -> dict[int, MergeSuggestion]:
    """Blocks. By the id of the project that would go into the other."""
    found: dict[int, MergeSuggestion] = {}
    first_with: dict[str, Project] = {}
    gone, repositories = [], []
    for known in sorted(projects, key=lambda known: known.project.id):
        for remote in known.remotes():
            if (first := first_with.setdefault(remote, known.project)) != known.project:
                found[known.project.id] = MergeSuggestion(first, f"It has the same remote as {first.name}.")
        if values_of("git", known.keys):
            repositories.append(known)
        if not values_of("remote", known.keys) and not any(map(os.path.isdir, known.all)):
            gone.append(known)
    repositories = [known for known in repositories if known not in gone]
    worktrees = [(known.project, _worktrees(known)) for known in repositories] if gone else []
    for known in gone:
        if owner := next((project for project, roots in worktrees if covers(roots, known.all)), None):
            found[known.project.id] = MergeSuggestion(owner, f"Git lists its folder as a worktree of {owner.name}.")
        elif namesakes := [other.project for other in repositories if _is_named_after(known.project, other.project)]:
            best = max(namesakes, key=lambda project: len(_folder_name(project)))
            found[known.project.id] = MergeSuggestion(best, f"Its folder is gone, and is named after {best.name}.")
    return found


def _worktrees(known: ProjectFolders) -> list[str]:
    return [folder_key(root) for git in values_of("git", known.keys) for root in recorded_worktrees(Path(git))]


def _is_named_after(project: Project, repository: Project) -> bool:
    """As in shop-fix, shop.worktrees/fix and worktrees/1a2b/shop."""
    name = re.escape(_folder_name(repository))
    return any(re.match(rf"{name}(?:$|[-_. ])", part) for part in PureWindowsPath(project.folder).parts[-2:])


def _folder_name(project: Project) -> str:
    return PureWindowsPath(project.folder).name
