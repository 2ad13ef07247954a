"""Getting a model, and doing without one. The hub is a server of the test's own."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from afterword.app import open_app
from afterword.recall import embedding
from afterword.recall.model import unit
from afterword.recall.model_files import REVISIONS, locate
from afterword.system.options import EMBEDDING_MODEL
from tests.support.recalling import archived, found, use_model

FILES = {"tokenizer.json": b"{}", "model.onnx": b"x" * 300_000}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.server.answering.wait()
        content = FILES.get(self.path.removeprefix("/some/model/resolve/").partition("/")[2])
        self.send_response(200 if content else 404)
        headers = {"X-Repo-Commit": "a" * 40, "Content-Length": len(content or b"")}
        extra = {"ETag": hashlib.sha256(content).hexdigest()} if content else {"X-Error-Code": "EntryNotFound"}
        for name, value in (headers | extra).items():
            self.send_header(name, str(value))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(app, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.answering, server.handle_error = [], threading.Event(), lambda *_: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        app.settings.set(EMBEDDING_MODEL, "some/model")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


async def test_each_text_gets_its_own_vector_and_an_empty_one_zeros(app):
    await use_model(app)
    texts = ["A long sentence about the tax year.", "dog", "puppy", "dog", "", "x " * 9000]
    stored = await app.embedder.embed(app.embedder.files(), texts)
    vectors = unit(np.array([np.frombuffer(stored[text], np.int8) for text in texts], np.float32))
    assert (vectors * vectors).sum(axis=1) == pytest.approx([1, 1, 1, 1, 0, 1], abs=1e-4)
    assert vectors[1] @ vectors[3] > vectors[1] @ vectors[2] > 0.6 > vectors[1] @ vectors[0]


async def test_a_model_is_downloaded_once_with_progress_and_a_broken_one_is_reported(app, hub):
    hub.answering.set()
    reports = []
    assert await app.embedder.prepare(lambda *report: reports.append(report))
    assert reports[-1] == ("Downloading the search model", 300_002, 300_002)
    hub.asked.clear()
    await archived(app, "Water the ferns.")
    await app.indexer.catch_up()
    assert hub.asked == []
    assert "cannot be used as an embedding model. Check the setting" in (await app.indexer.state()).summary
    assert await found(app, "ferns") == ["Water the ferns."]


async def test_a_silent_hub_is_given_up_and_left_alone_for_an_hour(app, hub, monkeypatch):
    monkeypatch.setattr(embedding, "STALL_SECONDS", 0.5)
    await archived(app, "Water the ferns.")
    assert 3000 < await app.indexer.step() <= 3600
    hub.answering.set()
    async with open_app(app.home) as later:
        assert await later.embedder.prepare() is None
        state = await later.indexer.state()
        assert (state.mode, "could not be downloaded" in state.summary) == ("keywords", True)
        assert await found(later, "ferns") == ["Water the ferns."]
        monkeypatch.setattr(embedding, "STALL_SECONDS", 60)
        monkeypatch.setattr(embedding, "RETRY_AFTER", 0)
        assert await later.embedder.prepare()


@pytest.mark.parametrize(
    ("name", "said"), [("off", "switched off"), ("/no/such/folder", "no model at /no/such/folder")]
)
async def test_without_a_model_the_state_says_why(app, name, said):
    app.settings.set(EMBEDDING_MODEL, name)
    await archived(app, "Water the ferns.")
    assert await app.indexer.step() is None
    assert await app.embedder.prepare() is None
    assert said in (await app.indexer.state()).summary


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
async def test_a_socks_proxy_for_other_hosts_does_not_stop_the_download(app, hub, monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    hub.answering.set()
    assert await app.embedder.prepare()
    assert locate("some/model")


def test_the_default_model_stays_when_another_program_fetches_a_newer_revision(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    name = EMBEDDING_MODEL.default
    repository = tmp_path / f"models--{name.replace('/', '--')}"
    for revision in (REVISIONS[name], "b" * 40):
        (snapshot := repository / "snapshots" / revision).mkdir(parents=True)
        for file in FILES:
            (snapshot / file).touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("b" * 40)

    assert locate(name).weights.parent.name == REVISIONS[name]
