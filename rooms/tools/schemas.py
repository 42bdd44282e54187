"""Reduces a tool's JSON Schema to the keywords that every provider takes. The tool still checks its arguments."""

import json
import re
from typing import Any

DEEPEST, MOST_PARTS, LONGEST_DESCRIPTION = 6, 300, 1000
_TYPES = {"string": str, "boolean": bool, "integer": int, "number": float, "array": list, "object": dict}
_PUT_IN_WORDS = ("default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")

Schema = dict[str, Any]


def portable(schema: Schema, *, with_limits: bool = False) -> Schema:
    """Returns a tool's parameters. `with_limits` puts each one's default and bounds into its description."""
    reducer = _Reducer(schema, _PUT_IN_WORDS if with_limits else ())
    return reducer.reduce({**reducer.flattened(schema, 0), "type": "object"}, 0)


def reduced(schema: Schema) -> tuple[Schema, dict[str, str]]:
    """Returns an outside tool's parameters, and the server's own name of each that had to be renamed."""
    whole = portable(schema, with_limits=True)
    names: dict[str, str] = {}
    for name in (properties := whole["properties"]):
        fitted = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:64] or "_"  # Anthropic's rule
        if fitted != name and (fitted in properties or fitted in names.values()):
            fitted = f"{fitted[:58]}_{len(names)}"
        names[name] = fitted
    parameters = {
        "type": "object",
        "properties": {names[name]: each for name, each in properties.items()},
        "required": [names[name] for name in whole["required"]],
    }
    return parameters, {fitted: name for name, fitted in names.items() if fitted != name}


class _Reducer:
    """Spends a budget, since references can go round in circles, or multiply."""

    def __init__(self, root: Schema, in_words: tuple[str, ...]) -> None:
        self._root, self._in_words, self._parts_left = root, in_words, MOST_PARTS

    def reduce(self, given: object, depth: int) -> Schema:
        schema = self.flattened(given, 0)
        values = [
            each for each in _list([schema["const"]] if "const" in schema else schema.get("enum")) if each is not None
        ]
        result: Schema = {"type": _type_of(schema, values)}
        notes = [f"{key}: {json.dumps(schema[key])}" for key in self._in_words if schema.get(key) is not None]
        if values and result["type"] == "string" and all(isinstance(each, str) for each in values):
            result["enum"] = values
        elif values:  # Gemini takes only strings there
            notes.append(f"one of: {json.dumps(values)}")
        words = f"{schema.get('description') or ''} {'(' + '; '.join(notes) + ')' if notes else ''}".strip()
        if words:
            result["description"] = words[:LONGEST_DESCRIPTION]
        goes_on = depth == 0 or (depth < DEEPEST and self._parts_left > 0)
        if result["type"] == "array":
            result["items"] = self.reduce(schema.get("items"), depth + 1) if goes_on else {"type": "string"}
        elif result["type"] == "object":
            properties = _dict(schema.get("properties")) if goes_on else {}
            result["properties"] = {name: self.reduce(each, depth + 1) for name, each in properties.items()}
            result["required"] = [name for name in properties if name in _list(schema.get("required"))]
        return result

    def flattened(self, given: object, hops: int) -> Schema:
        """Returns a schema with what it refers to put in, and its alternatives made into one."""
        schema = dict(_dict(given))
        self._parts_left -= 1
        if hops > DEEPEST or (hops and self._parts_left < -MOST_PARTS):
            return schema
        parts = [self._referred(schema.pop("$ref", None)), *_list(schema.pop("allOf", None))]
        merged = [self.flattened(each, hops + 1) for each in parts if each]
        choices = [*_list(schema.pop("anyOf", None)), *_list(schema.pop("oneOf", None))]
        if choices := [self.flattened(each, hops + 1) for each in choices if _dict(each).get("type") != "null"]:
            merged.append(_one_of(choices))
        merged.append(schema)
        result = {key: value for each in merged for key, value in each.items()}
        if any("properties" in each for each in merged):
            result["properties"] = _properties_of(merged)
            result["required"] = [name for each in merged for name in _list(each.get("required"))]
        return result

    def _referred(self, reference: object) -> object:
        """Follows a reference within the schema. One to another document is never fetched."""
        if not (isinstance(reference, str) and reference.startswith("#")):
            return None
        found: object = self._root
        for step in reference.split("/")[1:]:
            found = _dict(found).get(step.replace("~1", "/").replace("~0", "~"))
        return found


def _one_of(choices: list[Schema]) -> Schema:
    """Returns the first alternative, widened by the values or the properties of those like it."""
    if all("const" in each or "enum" in each for each in choices):
        return {"enum": [value for each in choices for value in _list(each.get("enum")) or [each.get("const")]]}
    if all("properties" in each or "required" in each for each in choices):
        required = [_list(each.get("required")) for each in choices]
        shared = [name for name in required[0] if all(name in each for each in required)]
        properties = {
            name: _one_of(
                [_dict(each["properties"][name]) for each in choices if name in _dict(each.get("properties"))]
            )
            for name in _properties_of(choices)
        }
        return {"type": "object", "properties": properties, "required": shared}
    return choices[0]


def _type_of(schema: Schema, values: list[Any]) -> str:
    named = [each for each in _list(schema.get("type")) or [schema.get("type")] if each in list(_TYPES)]
    examples = [*values[:1], schema.get("default")]
    of_values = [name for each in examples for name, kind in _TYPES.items() if type(each) is kind]
    implied = ["object"] * ("properties" in schema) + ["array"] * ("items" in schema)
    return str([*named, *implied, *of_values, "string"][0])


def _properties_of(schemas: list[Schema]) -> Schema:
    return {name: value for each in schemas for name, value in _dict(each.get("properties")).items()}


def _dict(value: object) -> Schema:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
