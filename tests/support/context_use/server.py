"""A stand-in for a Context Use server on a loopback port, in its earlier or its later variant.

Every request is an event, named after its tool or else `register`, `token`, `revoke`, `upload` or `download`. A test
can act just `before` or `after` one takes effect, and raise `Drop` or `Answer` there.
"""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft202012Validator

from tests.support.context_use.knowledge import CAPABILITY, Knowledge
from tests.support.context_use.oauth import Authority, OAuthRefusalError
from tests.support.context_use.rules import DomainError
from tests.support.context_use.schemas import input_schemas, is_write

_VERSIONS = ("2025-11-25", "2025-06-18")
_TRANSFER_STATUSES = {
    "invalid_upload_media_type": 415,
    "asset_too_large": 413,
    "invalid_asset": 400,
    "asset_name_conflict": 409,
}


class Drop(Exception):  # noqa: N818
    """Close the connection without a reply."""


class Answer(Exception):  # noqa: N818
    def __init__(self, status, body=b"", **headers):
        super().__init__(status)
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"content_type": "application/json", **headers}
        self.status, self.body, self.headers = status, body, headers


def drop():
    raise Drop


def answer(*arguments, **headers):
    def action():
        raise Answer(*arguments, **headers)

    return action


class StandIn:
    def __init__(self, variant="later"):
        self.later = variant == "later"
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.authority = Authority(self.url, later=self.later)
        self.knowledge = Knowledge(self.url, later=self.later)
        self.schemas = input_schemas(later=self.later)
        self.down = False
        self.events = []
        self.received = []  # every request's body
        self.lock = threading.RLock()
        self._actions = defaultdict(list)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    @property
    def writes(self):
        return [event for event in self.events if is_write(event) or event == "upload"]

    @property
    def pages(self):
        """By the last part of their addresses."""
        return {page.address.rpartition("/")[2]: page for page in self.knowledge.active("page")}

    @property
    def text(self):
        return "\n".join(page.markdown for page in self.pages.values())

    def before(self, event, *actions):
        """Each action is used once, on the next such event."""
        self._actions["before", event] += actions

    def after(self, event, *actions):
        self._actions["after", event] += actions

    def behave(self):
        """Forget the actions that have not been used."""
        self._actions.clear()

    def owner_writes(self, markdown, **given):
        with self.lock:
            created = self.knowledge.create_knowledge_page({"markdown": markdown, **given}, "owner")
            return self.knowledge.items[created["address"]]

    def owner_edits(self, page, markdown, **given):
        with self.lock:
            given |= {"address": page.address, "expectedRevisionNumber": len(page.revisions), "markdown": markdown}
            self.knowledge.update_knowledge_page(given, "owner")

    def perform(self, event, effect):
        self.events.append(event)
        self.act("before", event)
        with self.lock:
            result = effect()
        self.act("after", event)
        return result

    def act(self, when, event):
        if waiting := self._actions[when, event]:
            waiting.pop(0)()

    def call(self, tool, given):
        fault = next(Draft202012Validator(self.schemas[tool]).iter_errors(given), None)
        if fault or len(str(given.get("name", "")).encode("utf-16-le")) > 320:
            return {"isError": True, "content": [{"type": "text", "text": "Input validation error: see the schema"}]}
        guarded = is_write(tool) and tool.endswith("_page")
        failed = False
        if guarded and given.get("guide_version") != self.knowledge.guide_version:
            content = {"status": "action_required", "code": "hypermedia_curation_guide_required", "message": "Read it."}
        else:
            try:
                content = getattr(self.knowledge, tool)(given)
            except DomainError as error:
                content, failed = {"error": error.error}, True
        result = {"content": [{"type": "text", "text": json.dumps(content)}], "structuredContent": content}
        return result | {"isError": True} if failed else result


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client was killed
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.stand_in = self.server.stand_in
        try:
            reply = Answer(503, b"Down for maintenance", connection="close") if self.stand_in.down else self._route()
        except Drop:
            self.close_connection = True
            return
        except Answer as raised:
            reply = raised
        except OAuthRefusalError as refusal:
            reply = Answer(refusal.status, refusal.body)
        except DomainError as error:
            reply = Answer(_TRANSFER_STATUSES.get(error.error["code"], 404), {"error": error.error})
        self.send_response(reply.status)
        for name, value in {**reply.headers, "content_length": len(reply.body)}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def _route(self):
        authority, (_, _, path, query, _) = self.stand_in.authority, urlsplit(self.path)
        body = self._body()
        if path.startswith("/mcp/asset-transfers/"):
            return self._transfer(path, body)
        match self.command, path.removeprefix("/api/auth/oauth2/"):
            case "POST", "/mcp":
                return self._mcp(body)
            case "GET", "/.well-known/oauth-protected-resource" | "/.well-known/oauth-protected-resource/mcp":
                return Answer(200, authority.resource_metadata())
            case "GET", "/.well-known/oauth-authorization-server/api/auth":
                return Answer(200, authority.metadata())
            case "GET", "authorize":
                return Answer(302, location=authority.authorize(dict(parse_qsl(query))))
            case "POST", "register":
                return Answer(201, self.stand_in.perform("register", lambda: authority.register(json.loads(body))))
            case "POST", ("token" | "revoke") as name:
                form = dict(parse_qsl(body.decode()))
                return Answer(200, self.stand_in.perform(name, lambda: getattr(authority, name)(form)) or b"")
        if path.startswith(("/api", "/.well-known", "/mcp")):
            return Answer(404)
        return Answer(200, b"<!doctype html><title>Context Use</title>", content_type="text/html")

    def _body(self):
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length // 2)
        if self.command == "PUT":
            self.stand_in.act("before", "second half")
        body += self.rfile.read(length - len(body))
        if len(body) < length:
            raise Drop
        self.stand_in.received.append(body)
        return body

    def _transfer(self, path, body):
        knowledge = self.stand_in.knowledge
        if "authorization" in self.headers:
            return Answer(400, b"A bearer token is for /mcp alone")
        given = knowledge.take_transfer(path, self.headers.get(CAPABILITY))
        if self.command == "GET":
            return Answer(200, self.stand_in.perform("download", lambda: knowledge.items[given["address"]].content))
        if self.headers.get("content-type") != "application/octet-stream":
            raise DomainError("invalid_upload_media_type")
        if not 0 < len(body) <= 104_857_600:
            raise DomainError("asset_too_large" if body else "invalid_asset")
        return Answer(201, self.stand_in.perform("upload", lambda: knowledge.store_asset(given, body)))

    def _mcp(self, body):
        if refusal := self.stand_in.authority.refusal(self.headers.get("authorization")):
            metadata = f"{self.stand_in.url}/.well-known/oauth-protected-resource/mcp"
            challenge = f'Bearer resource_metadata="{metadata}", {refusal[2]}'
            return Answer(refusal[0], _rpc_error(None, refusal[1]), www_authenticate=challenge)
        if not all(kind in self.headers.get("accept", "") for kind in ("application/json", "text/event-stream")):
            return Answer(406, _rpc_error(None, -32000))
        if self.headers.get("mcp-protocol-version", _VERSIONS[0]) not in _VERSIONS:
            return Answer(400, _rpc_error(None, -32000))
        if len(body) > 2**22:
            return Answer(413, _rpc_error(None, -32000))
        message = json.loads(body)
        if "id" not in message:
            return Answer(202)
        reply = self._reply(message["id"], message["method"], message.get("params") or {})
        return Answer(200, f"event: message\ndata: {json.dumps(reply)}\n\n".encode(), content_type="text/event-stream")

    def _reply(self, number, method, given):
        stand_in = self.stand_in
        if method == "initialize":
            version = given["protocolVersion"] if given["protocolVersion"] in _VERSIONS else _VERSIONS[0]
            about = {"name": "context-use", "version": "1.0.0"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        elif method == "tools/list":
            result = {"tools": [{"name": name, "inputSchema": schema} for name, schema in stand_in.schemas.items()]}
        elif method == "tools/call" and given["name"] in stand_in.schemas:
            result = stand_in.perform(given["name"], lambda: stand_in.call(given["name"], given.get("arguments") or {}))
        elif method == "ping":
            result = {}
        else:
            return _rpc_error(number, -32602 if method == "tools/call" else -32601)
        return {"jsonrpc": "2.0", "id": number, "result": result}


def _rpc_error(number, code):
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": "Refused"}}
