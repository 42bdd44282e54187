"""Templates depend on each other one way, as the apps do. A higher app fills a lower one's `{% slot %}` instead."""

import re
from pathlib import Path

TEMPLATES = Path(__file__).parents[2] / "templates"
# By a template's folder, or a tag library's name. Whatever is not listed is shared, and so is lowest.
LAYERS = {"personas": 1, "rooms": 2, "left_out": 2, "scenarios": 2, "threads": 2, "artifacts": 3, "public": 3}


def layer(name):
    return LAYERS.get(name.partition("/")[0], 0)


def used_by(source):
    libraries = " ".join(re.findall(r"{%\s*load (.+?)%}", source)).split()
    return libraries + re.findall(r"""{%\s*(?:include|extends) +["'](.+?)["']""", source)


def test_no_template_loads_the_tags_or_includes_the_templates_of_a_higher_app():
    sources = {path.relative_to(TEMPLATES).as_posix(): path.read_text("utf-8") for path in TEMPLATES.rglob("*.html")}
    uses = [(name, used) for name, source in sources.items() for used in used_by(source)]

    assert {("rooms/parts/seats.html", "rooms"), ("public/parts/status.html", "rooms/parts/status.html")} <= set(uses)
    assert [(name, used) for name, used in uses if layer(used) > layer(name)] == []
