"""What a chat client may ask for."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import Input, Line, Text, validate
from personas.providers.types import LEAST_OUTPUT_LIMIT, Effort

# Clients send these unasked. They ask for no other kind of reply, and each seat keeps its own model's settings.
WITHOUT_EFFECT = {
    *("temperature", "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "repetition_penalty", "seed"),
    *("user", "metadata", "store", "service_tier", "safety_identifier", "prompt_cache_key", "prompt_cache_retention"),
    "parallel_tool_calls",
}
# With these values they ask for nothing.
IDLE: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("tools", "functions", "stop", "logit_bias"), ([], {}, "")),
    **dict.fromkeys(("tool_choice", "function_call"), ("none", "auto")),
    **dict.fromkeys(("logprobs", "top_logprobs"), (False,)),
    "n": (1,),
    "modalities": (["text"],),
    "response_format": ({"type": "text"},),
    "verbosity": ("medium",),
}
# Our own client knows the first words, and asks again without tools.
NO_TOOLS = "Not supported, since a room's seats have their own. Turn off the client's tools, built-in ones too."


class Unsupported(Invalid):
    """A parameter that a room cannot honour."""


class _Lenient(Input):
    """Clients send their history back with fields of their own."""

    model_config = ConfigDict(str_strip_whitespace=False)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if name in cls.model_fields and value is not None}


class Address(_Lenient):
    url: str


class File(_Lenient):
    filename: Line = Field("file", max_length=200)
    file_data: str


class Part(_Lenient):
    type: Literal["text", "refusal", "image_url", "file"]
    text: Text = ""
    image_url: Annotated[Address, BeforeValidator(lambda it: {"url": it} if isinstance(it, str) else it)] | None = None
    file: File | None = None


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Said(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[Part], BeforeValidator(_as_parts)] = []

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.content if part.text)


class StreamOptions(_Lenient):
    include_usage: bool = False


class Chat(Input):
    model: Line = Field(min_length=1, max_length=80)
    messages: list[Said] = Field(min_length=1, max_length=5000)
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    reasoning_effort: Effort | None = None
    max_completion_tokens: int | None = Field(None, ge=LEAST_OUTPUT_LIMIT)
    max_tokens: int | None = Field(None, ge=LEAST_OUTPUT_LIMIT)


def read_chat(fields: object) -> Chat:
    if not isinstance(fields, dict):
        raise Invalid("The body should be a JSON object, with model and messages.")
    for name, value in fields.items():
        if not (name in Chat.model_fields or name in WITHOUT_EFFECT or value is None or value in IDLE.get(name, ())):
            why = (
                NO_TOOLS
                if name.startswith(("tool", "function"))
                else "A room cannot honour this parameter. Leave it out."
            )
            raise Unsupported(why, ascii(name)[1:-1][:100])
    return validate(Chat, {name: value for name, value in fields.items() if name in Chat.model_fields})
