import json

import pytest
from pydantic import BaseModel

from rooms.tools.registry import tool
from rooms.tools.schemas import reduced

TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"type": ["null", "integer"], "minimum": 1, "title": "N"}, {"type": "integer", "description": "(minimum: 1)"}),
        ({"anyOf": [{"type": "null"}, TEXT], "description": "A."}, {**TEXT, "description": "A."}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {**TEXT, "enum": ["a", "b"]}),
        ({"enum": [1, 2]}, {"type": "integer", "description": "(one of: [1, 2])"}),
        ({"type": "array"}, {"type": "array", "items": TEXT}),
        ({"allOf": [{"$ref": "#/$defs/Flag"}]}, {"type": "boolean"}),
        ({"$ref": "other.json"}, TEXT),
        ({"type": {"odd": []}, "enum": 3, "anyOf": 4}, TEXT),
        (True, TEXT),
    ],
)
def test_a_parameter_keeps_only_what_every_provider_takes(given, wanted):
    schema = {"properties": {"x": given}, "$defs": {"Flag": {"type": "boolean"}}, "additionalProperties": False}

    assert reduced(schema) == ({"type": "object", "properties": {"x": wanted}, "required": []}, {})


def test_alternatives_at_the_top_become_one_object():
    def branch(kind, name):
        return {"properties": {"kind": {"const": kind}, name: TEXT}, "required": ["kind", name]}

    assert reduced({"oneOf": [branch("a", "id"), branch("b", "name")]})[0] == {
        "type": "object",
        "properties": {"kind": {**TEXT, "enum": ["a", "b"]}, "id": TEXT, "name": TEXT},
        "required": ["kind"],
    }


def test_a_name_that_a_provider_refuses_is_changed():
    parameters, renamed = reduced({"properties": {"$top": TEXT, "_top": TEXT}, "required": ["$top"]})

    assert (list(parameters["properties"]), parameters["required"]) == (["_top_0", "_top"], ["_top_0"])
    assert renamed == {"_top_0": "$top"}


def test_references_that_go_round_and_multiply_come_to_an_end():
    itself = {"$ref": "#"}

    assert len(json.dumps(reduced({"properties": dict.fromkeys("abcdefghijklmnop", itself)}))) < 50_000
    assert reduced({"allOf": [itself] * 30})[0]["properties"] == {}


def test_a_typed_function_keeps_the_types_of_optional_and_nested_parameters():
    class Period(BaseModel):
        days: int

    @tool
    def look(desk, period: Period, most: int | None = None):
        """Looks."""

    assert look.spec.parameters["properties"] == {
        "period": {"type": "object", "properties": {"days": {"type": "integer"}}, "required": ["days"]},
        "most": {"type": "integer"},
    }
