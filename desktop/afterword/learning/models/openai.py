"""Any server with OpenAI's chat API: Ollama, LM Studio, llama.cpp, OpenAI itself."""

from dataclasses import replace
from typing import Any

from afterword.domain.addresses import Address
from afterword.learning.models.errors import unreadable
from afterword.learning.models.keys import Keys
from afterword.learning.models.protocol import Answer, Request, reply_tokens, usage_from
from afterword.learning.models.reasoning import is_json, ran_out_thinking, room_to_think
from afterword.learning.models.truncation import require_whole_prompt
from afterword.learning.models.web import HttpReply, RejectedError, ServerModel, added

OWN_SERVER_CONTEXT = 4096  # what Ollama and LM Studio give a model unless told otherwise

_OPENAI = ("https://api.openai.com", ".api.openai.com")  # the second is the end of its regional addresses
_TEMPERATURE = 0.2  # not zero, or a retry would get the same bad answer
# Tried in turn on a model that thinks until it has no room to answer. Some refuse or ignore "none".
_EFFORTS = ("none", "low")


class OpenAIModel(ServerModel):
    def __init__(self, address: Address, name: str, context: int, keys: Keys) -> None:
        super().__init__(address, name, context, keys)
        self._is_openai = address.origin.endswith(_OPENAI)
        if not (context or self._is_openai):
            self.context_tokens = OWN_SERVER_CONTEXT
        # What the server's replies have shown so far.
        self._unsupported: set[str] = set()
        self._takes_store = self._is_openai
        self._is_ollama = False
        self._efforts = list(_EFFORTS)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    async def answer(self, request: Request) -> Answer:
        spent = None
        while True:
            answer = await self._ask(request)
            if not self._is_openai:
                answer = await require_whole_prompt(self, request, answer, self._ask, is_ollama=self._is_ollama)
            spent = added(spent, answer.usage)
            if not ran_out_thinking(answer, self.context_tokens) or not self._try_another_effort():
                return replace(answer, usage=spent)

    def _limit(self, request: Request) -> int:
        if not self._thinks_long or "none" in self._efforts:
            return reply_tokens(self.context_tokens)
        # Other servers stop at the end of their context. Ollama goes on, and drops the start of the prompt.
        return room_to_think(request, self.context_tokens if self._is_ollama else self._given_context)

    def _try_another_effort(self) -> bool:
        """False when none is left."""
        if not self._thinks_long:
            self._thinks_long = True
        elif len(self._efforts) > 1:
            del self._efforts[0]
        else:
            return False
        return True

    async def _ask(self, request: Request, most_tokens: int = 0) -> Answer:
        while True:
            limit = most_tokens or self._limit(request)
            body = self._body(request, limit)
            reply = await self.send("chat/completions", body)
            if reply.status in (400, 422) and self._drop_named_fields(reply, body):
                continue
            try:
                found = await self.read(reply)
            except RejectedError:
                if reply.status in (400, 422) and self._drop_optional_field(body):
                    continue
                # Those fields were not the cause.
                self._unsupported.discard("store")
                self._thinks_long, self._efforts = False, list(_EFFORTS)
                raise
            self._takes_store |= "store" in body
            self._is_ollama = found.get("system_fingerprint") == "fp_ollama"
            return self._answer_in(found, limit)

    def _drop_named_fields(self, reply: HttpReply, body: dict[str, object]) -> bool:
        """Servers differ in these, and name the one that they do not take."""
        if reply.refuses_schema:
            return False
        if "reasoning_effort" in body and "reasoning" in reply.complaint:
            del self._efforts[0]
            return True
        named = {name for name in ("max_completion_tokens", "temperature", "json_schema") if name in reply.complaint}
        if "response_format" in reply.complaint:
            named.add("json_schema")
        named -= self._unsupported
        self._unsupported |= named
        return bool(named)

    def _drop_optional_field(self, body: dict[str, object]) -> bool:
        """Some servers refuse a field that they do not know, and not all of them say which."""
        if "reasoning_effort" in body:
            del self._efforts[0]
        elif "store" in body and not self._takes_store:
            self._unsupported.add("store")
        else:
            return False
        return True

    def _body(self, request: Request, limit: int) -> dict[str, object]:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        # A server that refuses `max_tokens` says to use `max_completion_tokens`, which older ones ignore.
        limit_name = "max_completion_tokens" if "max_completion_tokens" in self._unsupported else "max_tokens"
        # OpenAI stores a new account's requests unless told not to, and any address may be a gateway to it.
        optional = {"temperature": _TEMPERATURE, "store": False}
        return {
            "model": self.name,
            "messages": [
                {"role": "system", "content": request.system_prompt},
                {"role": "user", "content": request.text},
            ],
            "response_format": {"type": "json_object"}
            if "json_schema" in self._unsupported
            else {"type": "json_schema", "json_schema": schema},
            limit_name: limit,
            "stream": False,
            **{name: value for name, value in optional.items() if name not in self._unsupported},
            **({"reasoning_effort": self._efforts[0]} if self._thinks_long and self._efforts else {}),
        }

    def _answer_in(self, reply: dict[str, Any], limit: int) -> Answer:
        try:
            choice = reply["choices"][0]
            message, ending = choice["message"], choice.get("finish_reason")
            content = message.get("content") or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            usage = usage_from(reply.get("usage"), ("prompt_tokens",), "completion_tokens")
            if usage and type(total := reply["usage"].get("total_tokens")) is int and usage.total < total < 10**9:
                usage = replace(usage, output_tokens=total - usage.input_tokens)  # Gemini counts thought only here
            cut_off = ending == "length"
            thought = message.get("reasoning_content") or message.get("reasoning")
            if isinstance(thought, str) and not text.strip():
                # LM Studio applies the schema to the thought. Any other thought may hold a draft, which is no answer.
                finished = ending == "stop" and not (usage and usage.output_tokens >= limit)
                text, cut_off = (thought, False) if finished and is_json(thought) else ("", True)
            return Answer(text, usage, cut_off, refused=ending == "content_filter" or bool(message.get("refusal")))
        except (LookupError, TypeError, AttributeError):
            raise unreadable(self.destination) from None
