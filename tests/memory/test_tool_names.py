import pytest

from afterword.memory.tool_names import tools_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("We use pnpm in this repo, never npm", ["pnpm", "npm"]),
        ("The queue runs on redis.", ["redis"]),
        ("Run `cargo clippy` before you commit, and keep `nginx` as it is", ["cargo", "nginx"]),
        ("Use tabs, with care, and never commit on weekends", []),
        ("It is in src/app, on example.org and in `config.toml`; set `debug` and `level=info`", []),
    ],
)
def test_a_tool_is_known_without_a_capital(text, names):
    assert tools_in(text) == names
