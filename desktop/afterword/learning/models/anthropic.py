"""Anthropic's Messages API."""

from dataclasses import replace

from afterword.domain.addresses import Address
from afterword.learning.models.addresses import ANTHROPIC_URL
from afterword.learning.models.errors import unreadable
from afterword.learning.models.keys import Keys
from afterword.learning.models.protocol import ANTHROPIC_INPUTS, Answer, Request, reply_tokens, usage_from
from afterword.learning.models.reasoning import ran_out_thinking, room_to_think
from afterword.learning.models.truncation import require_whole_prompt
from afterword.learning.models.web import ServerModel, added


class AnthropicModel(ServerModel):
    def __init__(self, address: Address, name: str, context: int, keys: Keys) -> None:
        if not address.path.endswith(("/v1", "/v1/messages")):  # Anthropic's own base addresses leave it out
            address = replace(address, path=f"{address.path}/v1")
        super().__init__(address, name, context, keys)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    async def answer(self, request: Request) -> Answer:
        usual, most = reply_tokens(self.context_tokens), room_to_think(request, self._given_context)
        answer = await self._ask(request, most if self._thinks_long else usual)
        if self.address.origin != ANTHROPIC_URL:  # Ollama speaks this API too
            answer = await require_whole_prompt(self, request, answer, self._ask)
        if not self._thinks_long and most > usual and ran_out_thinking(answer, self.context_tokens):
            self._thinks_long = True
            again = await self._ask(request, most)
            return replace(again, usage=added(answer.usage, again.usage))
        return answer

    async def _ask(self, request: Request, limit: int) -> Answer:
        body = {
            "model": self.name,
            "max_tokens": limit,
            "system": request.system_prompt,
            "messages": [{"role": "user", "content": request.text}],
        }
        strict = {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}}
        sent = await self.send("messages", body | strict)
        if sent.status == 400 and "output" in sent.complaint and "format" in sent.complaint and not sent.refuses_schema:
            sent = await self.send("messages", body)  # an older model has only the prompt's schema
        reply = await self.read(sent)
        try:
            return Answer(
                "".join(block["text"] for block in reply["content"] if block["type"] == "text"),
                usage_from(reply.get("usage"), ANTHROPIC_INPUTS, "output_tokens"),
                cut_off=reply.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"),
                refused=reply.get("stop_reason") == "refusal",
            )
        except (LookupError, TypeError):
            raise unreadable(self.destination) from None
