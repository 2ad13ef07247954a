import getpass
import os
from pathlib import Path, PureWindowsPath

from afterword.system.paths import expanded, sqlite_uri


def test_a_database_on_a_share_has_no_host_in_its_uri():
    class Share(PureWindowsPath):
        def absolute(self):
            return self

    assert sqlite_uri(Share(r"\\wsl.localhost\Ubuntu\a b.db")) == "file:////wsl.localhost/Ubuntu/a%20b.db"
    assert sqlite_uri(Share(r"C:\a b.db")) == "file:///C:/a%20b.db"


def test_a_tilde_is_a_home_folder_only_by_itself_or_before_a_users_name(user_home):
    assert [*map(expanded, ("~", "~/a"))] == [user_home, user_home / "a"]
    for name in ("~$report.docx", "~no-such-user/a", "./~", "a/~", "~\0"):
        assert expanded(name) == Path(name)
    if os.name == "posix":
        assert expanded(f"~{getpass.getuser()}/a").is_absolute()
