import re
import subprocess
import sys
from inspect import signature

from afterword.app import App

PROTOCOLS = {"Curator", "Pages"}  # which no class inherits from


def is_a(service, annotation):
    named = set(re.findall(r"\w+", str(annotation)))
    return bool(named & {*PROTOCOLS, *(kind.__name__ for kind in type(service).__mro__)})


async def test_every_service_is_built_from_parts_of_the_types_that_it_asks_for(app):
    for name, annotation in App.__annotations__.items():
        service = getattr(app, name)
        assert is_a(service, annotation), name
        for part in signature(type(service)).parameters.values():
            assert part.name not in dir(app) or is_a(getattr(app, part.name), part.annotation), (name, part.name)


def test_importing_the_app_imports_no_service_that_is_built_on_first_use():
    script = "import sys, afterword.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    late = ("afterword.accounts", "afterword.capture.service", "afterword.learning.worker", "afterword.recall")
    assert [name for name in loaded if name.startswith(late)] == []
