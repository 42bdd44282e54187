"""Pages, routes, MCP tools and commands only call actions. None writes a row itself."""

import ast

from tests.examples import ROOT

SURFACES = [
    "*/pages/*.py",
    "*/api.py",
    "rooms/api/*.py",
    "rooms/mcp/*.py",
    "artifacts/mirror/*.py",
    "meetingroom/sdk/*.py",
]
WRITES = {"save", "create", "delete", "bulk_create", "bulk_update", "get_or_create", "update_or_create", "change"}


def writes_in(source):
    tree = ast.parse(source)
    decorators = {id(each) for node in ast.walk(tree) for each in getattr(node, "decorator_list", ())}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and id(node) not in decorators)
    return [
        ast.unparse(call)
        for call in calls
        if (name := getattr(call.func, "attr", "")) in WRITES or (name == "update" and not call.args)
        if not ast.unparse(call).startswith("cache.")
    ]


def test_no_surface_writes():
    assert len(writes_in("Room.objects.filter(pk=1).update(title='x'); row.save(); fields.update({})")) == 2
    found = {path: writes_in(path.read_text(encoding="utf-8")) for pattern in SURFACES for path in ROOT.glob(pattern)}

    assert len(found) > 50
    assert {path: writes for path, writes in found.items() if writes} == {}
