import ntpath
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from afterword.domain.scope import Project
from afterword.memory import places
from afterword.memory.project_folders import ProjectFolders
from afterword.memory.remotes import remote_name


def repository(folder, remote=None):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text(f'[core]\n[remote "origin"]\n\turl = {remote}\n' if remote else "")
    return folder


@pytest.mark.skipif(not shutil.which("git"), reason="needs git to make the repositories")
async def test_worktrees_subfolders_and_local_clones_are_one_project(app, tmp_path):
    main = tmp_path / "garden"
    (main / "src").mkdir(parents=True)
    for command in ("init", "commit --allow-empty -m x", "worktree add ../tree", "clone . ../clone"):
        argv = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *command.split()]
        subprocess.run(argv, cwd=main, check=True, capture_output=True)
    project = await app.projects.ensure(tmp_path / "tree")
    assert (project.name, project.folder) == ("garden", str(main))
    assert {await app.projects.find(folder) for folder in (main, main / "src", tmp_path / "clone")} == {project}


async def test_clones_share_their_remote_and_its_credentials_are_not_kept(app, tmp_path):
    first = await app.projects.ensure(repository(tmp_path / "a", "https://alex:hunter22@example.org/alex/garden.git"))
    assert await app.projects.ensure(repository(tmp_path / "b", "git@example.org:Alex/garden")) == first
    assert await app.projects.ensure(repository(tmp_path / "c", "git@example.org:sam/garden")) != first
    assert "hunter22" not in str(await app.database.column("SELECT key FROM project_keys"))


@pytest.mark.parametrize(
    "url",
    ["ssh://git@host.org:22/a/b.git", "https://t0ken@host.org/a/b/?x=y", "https://u:p@ss@host.org/a/b", "host.org:a/b"],
)
def test_a_remote_is_its_host_and_path(url):
    assert remote_name(url) == "host.org/a/b"


async def test_folders_with_one_name_and_nested_repositories_stay_apart(app, tmp_path):
    outer, inner = repository(tmp_path / "outer"), repository(tmp_path / "outer" / "inner")
    for folder in (outer, inner, tmp_path / "x" / "app", tmp_path / "y" / "app", tmp_path / "y"):
        await app.projects.ensure(folder)
    assert len(await app.projects.all()) == 5


async def test_a_vanished_folder_is_still_recognised(app, tmp_path):
    (tmp_path / "plain").mkdir()
    plain, git = await app.projects.ensure(tmp_path / "plain"), await app.projects.ensure(repository(tmp_path / "git"))
    shutil.rmtree(tmp_path)
    assert await app.projects.find(tmp_path / "plain") == plain
    assert await app.projects.ensure(tmp_path / "git" / "src") == git


async def test_a_folder_stays_its_project_when_it_gains_git_and_a_remote(app, tmp_path):
    project = await app.projects.ensure(tmp_path / "new")
    assert await app.projects.ensure(repository(tmp_path / "new", "host.org:a/b")) == project
    assert await app.projects.find(repository(tmp_path / "clone", "host.org:a/b")) == project


async def test_a_repository_of_dotfiles_does_not_swallow_the_home_folder(app, user_home):
    repository(user_home)
    assert await app.projects.ensure(user_home / "taxes") != await app.projects.ensure(user_home / "novel")


@pytest.mark.parametrize("folder", ["C:\\work\\shed", "/nowhere/shed"])
async def test_find_never_writes_and_other_systems_paths_are_kept(app, folder):
    assert await app.projects.find(Path(folder)) is None
    assert await app.projects.all() == []
    project = await app.projects.ensure(Path(folder))
    assert (project.name, project.folder) == ("shed", folder)


def test_on_windows_a_linux_folder_and_a_remote_keep_the_keys_that_linux_gives_them(monkeypatch):
    monkeypatch.setattr(places, "PATHS_HAVE_DRIVES", True)
    monkeypatch.setattr(os.path, "normcase", ntpath.normcase)
    place = places.locate("/home/Alex/garden", "https://example.org/alex/garden.git")
    assert place.keys == ("root:/home/Alex/garden", "remote:example.org/alex/garden")
    assert ProjectFolders(Project(1, "garden", place.folder), place.keys).all == ("/home/Alex/garden",)
