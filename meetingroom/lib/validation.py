"""The base of all typed input, and its errors in words that name the field and the valid choices."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, create_model, model_validator
from pydantic_core import PydanticCustomError

from meetingroom.lib.errors import Invalid, unknown


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("Holds a NUL character, so it is not text.")
    return text.replace("\r\n", "\n")


Text = Annotated[str, AfterValidator(_storable)]
Line = Annotated[Text, AfterValidator(lambda text: " ".join(text.split()))]


class Output(BaseModel):
    """The base of replies and exports. Its validator is built on first use, since a command needs few of them."""

    model_config = ConfigDict(defer_build=True)


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for name in data:
            if name not in cls.model_fields:
                problem = unknown("field", str(name), cls.model_fields)
                raise PydanticCustomError("unknown_field", "{problem}", {"problem": problem, "name": ascii(name)[1:-1]})
        return {name: value for name, value in data.items() if value is not None}  # null means "the default"


InputT = TypeVar("InputT", bound=Input)


def validate(shape: type[InputT], data: object) -> InputT:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise as_invalid(error.errors()[0]) from None


def arguments_of(function: Callable[..., Any]) -> type[Input]:
    """Builds an `Input` model from a tool's parameters. The first is left out: it is the caller's own."""
    _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
    }
    return create_model(function.__name__, __base__=Input, **fields)


def validate_form(shape: type[InputT], form: Mapping[str, object]) -> InputT:
    """Validates a page's form data, in which an empty field means its default."""
    return validate(shape, {name: form.get(name) or None for name in shape.model_fields})


def as_invalid(error: Mapping[str, Any]) -> Invalid:
    """One of pydantic's errors as a refusal."""
    path, context = tuple(error["loc"]), error.get("ctx", {})
    match error["type"]:
        case "unknown_field":
            return Invalid(error["msg"], *path, context["name"])
        case "missing" | "string_too_short" | "too_short":
            return Invalid("This is required.", *path)
        case "too_long" | "string_too_long":
            unit = "items" if context.get("field_type") in ("List", "Tuple") else "characters"
            return Invalid(f"Too long: the limit is {context['max_length']:,} {unit}.", *path)
        case "int_parsing" | "int_from_float":
            return Invalid("Should be a whole number.", *path)
        case "date_parsing" | "date_from_datetime_parsing" | "date_from_datetime_inexact":
            return Invalid("Should be a date, as in 2027-04-01.", *path)
        case "model_type":
            return Invalid("Should be a set of fields, each written as name: value.", *path)
    return Invalid(error["msg"].removeprefix("Value error, ").removesuffix(".") + ".", *path)
