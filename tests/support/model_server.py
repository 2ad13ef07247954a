"""A model server on loopback that speaks OpenAI's and Anthropic's APIs, records its requests, and follows a script."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from afterword.system.options import CURATOR_KIND, CURATOR_MODEL, CURATOR_URL

# Ollama relays such a model's prompts, so with this name a loopback server counts as another computer.
REMOTE_MODEL = "big:cloud"

_SCHEMA_KEYWORDS = {"type", "description", "enum", "items", "properties", "required", "additionalProperties", "anyOf"}


@dataclass
class Said:
    """The model's own words, in a successful reply. `ending` is stop, cut or refused."""

    text: str
    ending: str = "stop"
    usage: tuple[int, int] | None = (700, 50)
    message: dict = field(default_factory=dict)  # more fields of OpenAI's message, such as `reasoning`
    envelope: dict = field(default_factory=dict)  # more fields of the reply, such as `system_fingerprint`


@dataclass
class Http:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


HANG, HANG_UP = "never answers", "closes the connection"


def entry(text, quote, scope="personal", **more):
    return {"quote": quote, "kind": "fact", "suggestion": "", "text": text, "scope": scope, "replaces": ""} | more


def memories(*entries, **options):
    return Said(json.dumps({"memories": entries}), **options)


class ModelServer:
    """Takes the replies in `script` first, then `usual`. A reply may be a function of the request's text."""

    def __init__(self):
        self.origin = ""
        self.script = []
        self.usual = memories()
        self.names = ["small", "large"]
        self.requests = []
        self.headers = []
        self.ending = threading.Event()

    def choose(self, app, kind="openai", model="small"):
        app.settings.set(CURATOR_URL, f"{self.origin}/v1")
        app.settings.set(CURATOR_MODEL, model)
        app.settings.set(CURATOR_KIND, kind)

    @property
    def texts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def reply(self, path, request):
        if request is None:
            return self._listing(urlsplit(path))
        self.requests.append(request)
        if path not in ("/v1/chat/completions", "/v1/messages"):
            return Http(404, "404 page not found")
        if refusal := _schema_refusal(request):
            return refusal
        reply = self.script.pop(0) if self.script else self.usual
        reply = reply(self.texts[-1]) if callable(reply) else reply
        if isinstance(reply, Said):
            return Http(200, _anthropic(reply) if path == "/v1/messages" else _openai(reply))
        return reply

    def _listing(self, url):
        if url.path != "/v1/models":
            return Http(404)
        if "anthropic-version" not in self.headers[-1]:
            return Http(200, {"data": [{"id": name} for name in self.names]})
        query = dict(parse_qsl(url.query))
        rest = self.names[self.names.index(query["after_id"]) + 1 :] if "after_id" in query else self.names
        page = rest[: int(query.get("limit", 20))]
        return Http(200, {"data": [{"id": name} for name in page], "has_more": len(rest) > len(page)})


@contextmanager
def model_server():
    model = ModelServer()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            model.headers.append({name.lower(): value for name, value in self.headers.items()})
            length = int(self.headers.get("Content-Length", 0))
            if len(sent := self.rfile.read(length)) < length:
                return  # the client was killed
            reply = model.reply(self.path, json.loads(sent) if length else None)
            if reply == HANG:
                model.ending.wait()
            if isinstance(reply, Http):
                body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
                self.send_response(reply.status)
                for name, value in {"Content-Length": str(len(body)), **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield model
        finally:
            model.ending.set()
            server.shutdown()


def _schema_refusal(request):
    openai = request.get("response_format", {}).get("json_schema", {}).get("schema")
    anthropic = request.get("output_config", {}).get("format", {}).get("schema")
    schema = anthropic if openai is None else openai
    if schema is None:
        return None
    fault = next(_schema_faults(schema), None) if schema.get("type") == "object" else "the root must be an object"
    start = "output_config.format.schema" if openai is None else "Invalid schema for response_format 'answer'"
    return fault and Http(400, {"error": {"type": "invalid_request_error", "message": f"{start}: {fault}"}})


def _schema_faults(schema):
    """What OpenAI's strict mode, Anthropic or Gemini refuses."""
    for keyword in schema.keys() - _SCHEMA_KEYWORDS:
        yield f"'{keyword}' is not supported"
    if "type" not in schema and "anyOf" not in schema:
        yield "a type is required"
    if "enum" in schema and (not schema["enum"] or "" in schema["enum"]):
        yield "enum[0]: cannot be empty"
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield "'additionalProperties' must be false"
        if sorted(schema.get("required", [])) != sorted(properties):
            yield "'required' must list every property"
    items = [schema.get("items", {})] if schema.get("type") == "array" else []
    for part in [*properties.values(), *items, *schema.get("anyOf", [])]:
        yield from _schema_faults(part)


def _openai(said):
    refused = said.ending == "refused"
    message = {
        "role": "assistant",
        "content": None if refused else said.text,
        "refusal": said.text if refused else None,
        **said.message,
    }
    usage = said.usage and {"prompt_tokens": said.usage[0], "completion_tokens": said.usage[1]}
    return {
        "choices": [{"message": message, "finish_reason": "length" if said.ending == "cut" else "stop"}],
        "usage": usage,
        **said.envelope,
    }


def _anthropic(said):
    return {
        "type": "message",
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": said.text}],
        "stop_reason": {"stop": "end_turn", "cut": "max_tokens", "refused": "refusal"}[said.ending],
        "usage": said.usage and {"input_tokens": said.usage[0], "output_tokens": said.usage[1]},
    }
