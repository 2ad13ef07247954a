"""A model on loopback that speaks four vendors' streaming formats, records what it is sent, and follows a script."""

import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from afterword.system.paths import resource

ANSWER = "Scripted answer."

_LOOKING = {
    "execute": {"code": "return 1"},
    "ToolSearch": {"query": "afterword"},
    "list_mcp_resources": {"server": "afterword"},
}
_MOST_LOOKS = 20
_OWN_TOOLS = ("AskUserQuestion", "Write", "request_user_input", "ask_user", "question")


class ScriptedModel:
    def __init__(self):
        self.url = ""
        self.requests = []
        self.says = ANSWER
        self.curation = None  # the JSON that a curator's request gets
        self._call = None
        self._work = []

    def will_call(self, tool, **arguments):
        """Call this tool of Afterword's or the client's, once, in the first request that offers it."""
        self._call = (tool, arguments)

    def will_work(self, *calls):
        """Call the client's own tools, one a request. Each is a name, and its arguments or its free text."""
        self._work = list(calls)

    def saw(self, text):
        return any(json.dumps(text)[1:-1] in json.dumps(request) for request in self.requests)

    def reply(self, path, request):
        self.requests.append(request)
        call, text = self._take_call(request), self.says
        if self.curation and is_curators(request):  # Claude Code takes it as a call of a tool, and Codex as the text
            text = self.curation
            if "/messages" in path and "tool_result" not in json.dumps(request["messages"]):
                call = {"name": "StructuredOutput", "arguments": json.loads(text)}
        if "count_tokens" in path or "countTokens" in path:
            return {"input_tokens": 10, "totalTokens": 10}
        if "/messages" in path:
            return _anthropic(call, text)
        if "/responses" in path:
            return _responses(call, text)
        if "/chat/completions" in path:
            return _chat(call, text)
        return [_gemini(call, text)] if "stream" in path else _gemini(call, text)

    def _take_call(self, request):
        tools = request.get("tools") or [item for item in request.get("input", []) if "tools" in item]
        offered = {name: namespace for namespace, name in _offered(tools)}
        if self._work and self._work[0][0] in offered:
            tool, arguments = self._work.pop(0)
            return {"namespace": offered[tool], "name": tool, "arguments": arguments}
        if self._call is None:
            return None
        tool, arguments = self._call
        if tool in offered and tool in _OWN_TOOLS:
            self._call = None
            return {"namespace": offered[tool], "name": tool, "arguments": arguments}
        if "tool_call" in offered:  # OpenClaw's one door to all MCP tools
            self._call = None
            return {"namespace": "", "name": "tool_call", "arguments": {"id": f"afterword__{tool}", "args": arguments}}
        if "execute" in offered and "tools.afterword" in json.dumps(request):  # OpenCode 2 calls MCP tools from code
            self._call = None
            code = f"return await tools.afterword.{tool}({json.dumps(arguments)})"
            return {"namespace": "", "name": "execute", "arguments": {"code": code}}
        for name, namespace in offered.items():
            if "afterword" in namespace + name and name.endswith(tool):
                self._call = None
                return {"namespace": namespace, "name": name, "arguments": arguments}
        # These clients send their first request while MCP servers are still starting.
        for name in _LOOKING.keys() & offered if len(self.requests) < _MOST_LOOKS else ():
            time.sleep(1)
            return {"namespace": "", "name": name, "arguments": _LOOKING[name]}
        return None


def is_curators(request):
    opening = resource("prompts", "curator.md").read_text(encoding="utf-8")[:40]
    return opening in json.dumps(request)


@contextmanager
def scripted_model():
    model = ScriptedModel()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = model.reply(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            streamed = isinstance(reply, list)
            body = ("".join(map(_event, reply)) if streamed else json.dumps(reply)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield model
        server.shutdown()


def _offered(tools, namespace=""):
    for tool in tools:
        if inner := tool.get("tools") or tool.get("functionDeclarations"):
            yield from _offered(inner, tool.get("name", ""))
        else:
            yield namespace, tool.get("function", tool).get("name", "")


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _anthropic(call, text):
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": _fresh("msg"), "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": _fresh("toolu"), "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call, text):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "id": _fresh("msg"), "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": _fresh("call"), "name": call["name"]}
        item |= {"arguments": json.dumps(call["arguments"]), "namespace": call["namespace"] or None}
        if isinstance(call["arguments"], str):
            item = {
                "type": "custom_tool_call",
                "call_id": item["call_id"],
                "name": call["name"],
                "input": call["arguments"],
            }
    response = {"id": _fresh("resp"), "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _chat(call, text):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        calls = [{"index": 0, "id": _fresh("call"), "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    chunk = {"id": _fresh("chat"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]},
        "[DONE]",
    ]


def _gemini(call, text):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": text}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
