"""Real git repositories. No command here reaches a server."""

import shutil
import subprocess


def git(folder, *arguments):
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def init(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", folder.name)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def clone(remote, folder):
    """In place of whatever is in the folder. Git records `remote`, and fetches from a stand-in on this computer."""
    shutil.rmtree(folder, ignore_errors=True)
    served = init(folder.parent / ".served")
    git(served, "-c", f"url.{served}.insteadOf={remote}", "clone", remote, folder)
    shutil.rmtree(served)
    return folder
