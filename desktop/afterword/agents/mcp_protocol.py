"""The part of MCP that a server of tools on stdio needs.

The SDK takes a second to import, and every conversation of every agent starts a server. Tests speak to this one with
the SDK's client, and fail when that knows a revision which is missing here.
"""

import asyncio
import inspect
import json
import sys
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from pydantic import BaseModel, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from afterword.system.stdin import stdin_lines

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)  # no `initialize`: each request names its revision

Json = dict[str, Any]
CallToolResult = Json
Tool = Callable[..., Awaitable[CallToolResult]]

ARGUMENTS: ContextVar[Json] = ContextVar("arguments")  # of the call under way, with those that its tool does not take

_META = "io.modelcontextprotocol/"
_INVALID_REQUEST, _UNKNOWN_METHOD, _INVALID_PARAMS, _UNSUPPORTED_VERSION = -32600, -32601, -32602, -32022
_CAPABILITIES = {"tools": {"listChanged": False}}
# Some clients ask for these whatever the capabilities say, and show an error as a failure.
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


class _RequestError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def tool_result(text: str, *, failed: bool = False) -> CallToolResult:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


class Server:
    def __init__(self, info: Json, instructions: str) -> None:
        self._info = info
        self._about = {"capabilities": _CAPABILITIES, "instructions": instructions}
        self.on_client: Callable[[str], None] = lambda _: None  # is given the name that a client calls itself
        self._listed: list[Json] = []
        self._tools: dict[str, tuple[Tool, type[BaseModel]]] = {}
        self._calls: dict[asyncio.Task[None], object] = {}  # each with its request's id

    def tool(self, annotations: Json, meta: Json | None = None) -> Callable[[Tool], Tool]:
        """Offer a function by its name. Its docstring and its parameters' annotations describe it."""

        def add(function: Tool) -> Tool:
            fields: Json = {
                name: (each.annotation, ... if each.default is each.empty else each.default)
                for name, each in inspect.signature(function).parameters.items()
            }
            model = create_model(function.__name__, **fields)
            schema = model.model_json_schema(schema_generator=_Untitled)
            described = {"name": schema.pop("title"), "description": inspect.getdoc(function), "inputSchema": schema}
            self._listed.append(described | {"annotations": annotations} | ({"_meta": meta} if meta else {}))
            self._tools[function.__name__] = function, model
            return function

        return add

    async def serve_stdio(self) -> None:
        """Until the client closes stdin. Calls that are under way are answered first."""
        async for line in stdin_lines():
            self.receive(line, _write)
        await asyncio.gather(*self._calls, return_exceptions=True)

    def receive(self, line: str, send: Callable[[Json], None]) -> None:
        """Start on one message. Requests run side by side, and what has no id gets no reply."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return
        match message:
            case {"id": str() | int(), "method": _}:
                call = asyncio.create_task(self._reply(message, send))
                self._calls[call] = message["id"]
                call.add_done_callback(self._calls.pop)
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                for call, request_id in self._calls.items():
                    if request_id == cancelled:
                        call.cancel()

    async def _reply(self, request: Json, send: Callable[[Json], None]) -> None:
        try:
            outcome = {"result": await self._result(request["method"], request.get("params") or {})}
        except _RequestError as refusal:
            outcome = {"error": refusal.error}
        send({"jsonrpc": "2.0", "id": request["id"], **outcome})

    async def _result(self, method: object, params: object) -> Json:
        if not isinstance(method, str) or not isinstance(params, dict):
            raise _RequestError(_INVALID_REQUEST, "Invalid request")
        match params:
            case {"clientInfo": {"name": str(name)}} | {
                "_meta": {"io.modelcontextprotocol/clientInfo": {"name": str(name)}}
            }:
                self.on_client(name)
        if method == "initialize":
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": version, "serverInfo": self._info, **self._about}
        meta = params.get("_meta")
        if not isinstance(meta, dict) or (version := meta.get(f"{_META}protocolVersion")) is None:
            return {} if method == "ping" else await self._tools_result(method, params)
        if version not in STATELESS_VERSIONS:
            versions = {"requested": version, "supported": STATELESS_VERSIONS}
            raise _RequestError(_UNSUPPORTED_VERSION, "Unsupported protocol version", data=versions)
        if method == "server/discover":
            result: Json = {"supportedVersions": STATELESS_VERSIONS, **self._about}
        else:
            result = await self._tools_result(method, params)
        caching = {} if method == "tools/call" else {"cacheScope": "private", "ttlMs": 0}
        return result | caching | {"resultType": "complete", "_meta": {f"{_META}serverInfo": self._info}}

    async def _tools_result(self, method: str, params: Json) -> Json:
        if method == "tools/list":
            return {"tools": self._listed}
        if method in _EMPTY_LISTS:
            return {_EMPTY_LISTS[method]: []}
        if method != "tools/call":
            raise _RequestError(_UNKNOWN_METHOD, "Method not found", data=method)
        name, arguments = params.get("name"), params.get("arguments")
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise _RequestError(_INVALID_PARAMS, "Invalid request parameters")
        if name not in self._tools:
            return tool_result(f"Unknown tool: {name}", failed=True)
        function, model = self._tools[name]
        nullable = {key for key, field in model.model_fields.items() if field.default is None}
        # Some models write every value as a string, even this one.
        given = {key: value for key, value in (arguments or {}).items() if key not in nullable or value != "null"}
        try:
            checked = model.model_validate(given)
        except ValidationError as error:
            faults = " ".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())
            return tool_result(f"Error executing tool {name}: {faults}", failed=True)
        ARGUMENTS.set(given)
        return await function(**dict(checked))


def _write(message: Json) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()
