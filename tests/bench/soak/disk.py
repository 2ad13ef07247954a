"""A small disk in memory, which only this benchmark's processes can see. Shrinking it fills it."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

_SIZE = 512 * 2**20
_INSIDE = "AFTERWORD_TEST_OWN_MOUNTS"


def enter_own_mounts():
    """Start this command again in a mount namespace, which needs no privileges."""
    if os.environ.get(_INSIDE):
        return
    unshare = ("unshare", "--user", "--map-root-user", "--mount")
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        raise SystemExit("The full disk is a tmpfs in a namespace. That needs Linux, with user namespaces allowed.")
    os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: "1"})


class Disk:
    def __init__(self, folder):
        self.folder = folder
        self.is_full = False

    def fill(self, leaving):
        # It refuses if more than that was written meanwhile.
        while not self._resize(shutil.disk_usage(self.folder).used + leaving):
            pass
        self.is_full = True

    def free(self):
        self._resize(_SIZE)
        self.is_full = False

    def _resize(self, size):
        command = ("mount", "-t", "tmpfs", "-o", f"remount,size={size}", "soak", self.folder)
        return subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode == 0


@contextmanager
def small_disk(folder):
    folder.mkdir()
    subprocess.run(("mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "soak", folder), check=True)
    try:
        disk = Disk(folder)
        if not disk._resize(_SIZE):
            raise SystemExit("A tmpfs cannot be resized here.")
        yield disk
    finally:
        subprocess.run(("umount", "--lazy", folder), check=True)
