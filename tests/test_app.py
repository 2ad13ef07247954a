import subprocess
import sys


def test_importing_the_app_imports_no_service_that_is_built_on_first_use():
    script = "import sys, afterword.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    late = ("afterword.accounts", "afterword.capture.service", "afterword.learning.worker", "afterword.recall")
    assert [name for name in loaded if name.startswith(late)] == []
