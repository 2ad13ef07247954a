"""Whose model an agent was talking to, as far as its transcript tells. Empty when it does not.

A transcript names a provider, and never gives its address.
"""

from afterword.capture.values import Fields, fields_of, text_of

ANTHROPIC = "anthropic"
CUSTOM_ENDPOINT = "customEndpoint"  # Claude Code's name for any address that the person set
RESENT = "resent"  # in place of a provider: the agent's words, which went out as a prompt

_BY_REPLY_ID = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex", "msg_01": ANTHROPIC}


def of_claude_code(record: Fields, route: str) -> str:
    """For a reply. Without a route, by the ids that each provider gives it."""
    if route == CUSTOM_ENDPOINT:
        return custom_endpoint_with(text_of(record.get("requestedModel")))
    if route:
        return route
    message = fields_of(record.get("message"))
    if not text_of(message.get("model")).startswith("claude-"):
        return ""
    # A local server may answer under any model's name, but with ids of its own.
    reply_id = text_of(message.get("id"))
    by_id = next((name for prefix, name in _BY_REPLY_ID.items() if reply_id.startswith(prefix)), "")
    return by_id or (ANTHROPIC if not reply_id or text_of(record.get("requestId")).startswith("req_") else "")


def custom_endpoint_with(model: str) -> str:
    """A model that is not Claude tells one custom endpoint from another."""
    name = model.partition("[")[0]  # `[1m]` asks for a larger context, and is not sent
    return f"{CUSTOM_ENDPOINT}:{name}" if name and not name.startswith("claude-") else CUSTOM_ENDPOINT


def of_codex(record: Fields, so_far: str) -> str:
    """For every record of a thread, in order. An old fork repeats its parent's header after its own."""
    payload = fields_of(record.get("payload"))
    if record.get("type") == "session_meta" and not so_far:
        return text_of(payload.get("model_provider"))
    if record.get("type") == "event_msg":
        return text_of(fields_of(payload.get("thread_settings", payload)).get("model_provider_id")) or so_far
    return so_far
