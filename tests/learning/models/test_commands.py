import os

from tests.support.model_server import REMOTE_MODEL, Http, entry, memories
from tests.support.talk import say, turn

KEY = "sk-test-0123456789abcdefghij"
SAID = "I keep bees in the garden."


async def test_from_a_key_and_consent_to_a_memory(app, cli, server, keyring):
    server.choose(app, model=REMOTE_MODEL)
    server.script = [Http(401), memories(entry("Keeps bees", SAID))]
    await say(app, turn(SAID))

    assert "Waiting for your consent: 1 job" in cli.run("learn").stdout
    (shown,) = cli.json("allow", "--all", "--show")["jobs"]
    assert server.requests == []
    assert cli.json("allow", shown["id"]) == {"allowed": 1, "destination": shown["destination"]}

    refused = cli.run("learn", code=1)
    assert ("config set curator.key" in refused.stderr, "Not learned yet: 1 job" in refused.stdout) == (True, True)
    assert KEY not in cli.run("config", "set", "curator.key", KEY, code=2).stderr
    assert KEY not in cli.run("config", "set", "curator.key", "--json", stdin=f"{KEY}\r\n").stdout
    assert KEY not in app.home.settings.read_text()

    assert cli.json("learn", "--approve")["approved"] == 1
    assert (server.texts[-1], server.headers[-1]["authorization"]) == (shown["requests"][0]["text"], f"Bearer {KEY}")
    assert cli.json("curator")["tokens_today"] == 750


def test_config_takes_several_lines_and_refuses_what_would_fail_later(cli):
    lines = "a+\r\nb+\r\n".replace(os.linesep, "\n")  # on Windows the pipe adds the \r
    assert cli.json("config", "set", "capture.secret_patterns", "-", stdin=lines)["value"] == "a+\nb+"
    assert "Pattern 2" in cli.run("config", "set", "capture.secret_patterns", "a+\n(", code=2).stderr
    assert "not a web address" in cli.run("config", "set", "curator.url", "localhost:1", code=2).stderr
    assert "a+" in cli.home.settings.read_text()
