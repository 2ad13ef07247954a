"""Any server with OpenAI's chat API: Ollama, LM Studio, llama.cpp, OpenAI itself."""

from typing import Any

from afterword.learning.models.addresses import Address
from afterword.learning.models.errors import SetupError, unreadable
from afterword.learning.models.protocol import SERVICE_CONTEXT, Answer, Request, Usage, reply_tokens, usage_from
from afterword.learning.models.web import KeyReader, Server

OWN_SERVER_CONTEXT = 4096  # what Ollama and LM Studio give a model unless told otherwise

_OPENAI = "https://api.openai.com"
_TEMPERATURE = 0.2  # not zero, or a retry would get the same bad answer


def server_at(address: Address, key: KeyReader) -> Server:
    return Server(address, key, lambda key: {"Authorization": f"Bearer {key}"} if key else {})


class OpenAIModel:
    additions = ""

    def __init__(self, address: Address, name: str, key: KeyReader, context: int) -> None:
        self.name = name
        self.destination, self.leaves_computer = address.destination_of(name)
        self.context_tokens = context or (SERVICE_CONTEXT if address.origin == _OPENAI else OWN_SERVER_CONTEXT)
        self.server = server_at(address, key)
        self._unsupported: set[str] = set()

    async def answer(self, request: Request) -> Answer:
        while True:
            reply = await self.server.send("chat/completions", self._body(request))
            # Servers differ in these, and name the one that they do not take.
            named = {
                name for name in ("max_completion_tokens", "temperature", "json_schema") if name in reply.complaint
            }
            if "response_format" in reply.complaint:
                named.add("json_schema")
            if reply.status not in (400, 422) or named <= self._unsupported:
                break
            self._unsupported |= named
        answer = self._answer_in(await self.server.read(reply, self.name))
        if answer.usage:
            self._refuse_cut_prompt(request, answer.usage)
        return answer

    def _body(self, request: Request) -> dict[str, object]:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        # A server that refuses `max_tokens` says to use `max_completion_tokens`, which older ones ignore.
        limit = "max_completion_tokens" if "max_completion_tokens" in self._unsupported else "max_tokens"
        return {
            "model": self.name,
            "messages": [
                {"role": "system", "content": request.system_prompt},
                {"role": "user", "content": request.text},
            ],
            "response_format": {"type": "json_object"}
            if "json_schema" in self._unsupported
            else {"type": "json_schema", "json_schema": schema},
            limit: reply_tokens(self.context_tokens),
            "stream": False,
            **({} if "temperature" in self._unsupported else {"temperature": _TEMPERATURE}),
        }

    def _answer_in(self, reply: dict[str, Any]) -> Answer:
        try:
            choice = reply["choices"][0]
            content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
            return Answer(
                content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
                usage_from(reply.get("usage"), ("prompt_tokens",), "completion_tokens"),
                cut_off=ending == "length",
                refused=ending == "content_filter" or bool(choice["message"].get("refusal")),
            )
        except (LookupError, TypeError, AttributeError):
            raise unreadable(self.destination) from None

    def _refuse_cut_prompt(self, request: Request, usage: Usage) -> None:
        """Ollama cuts a long prompt to its context, a power of two, and answers as if it had read it all."""
        read = usage.input_tokens
        for size in (read, read + 1):
            if size.bit_count() == 1 and 512 <= size < min(self.context_tokens, request.tokens * 0.7):
                raise SetupError(
                    f"{self.destination} read only the last {size:,} tokens of a request.",
                    f"Give the model a larger context, or run `afterword config set curator.context_tokens {size}`.",
                )
