"""Lints the style sheets with Chromium, which drops whatever it cannot parse without a word."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.embedded
SHEETS = sorted(Path(__file__).parents[2].glob("static/**/*.css"))
BAD_DECLARATIONS = "declarations => declarations.filter(each => !CSS.supports(each))"
BAD_SELECTORS = """selectors => selectors.filter(each => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${each} {}`);
  return !sheet.cssRules.length;
})"""


def test_every_selector_property_and_value_is_valid(visit):
    css = re.sub(r"/\*.*?\*/", "", "".join(sheet.read_text(encoding="utf-8") for sheet in SHEETS), flags=re.DOTALL)
    pieces = [(text.strip(), end) for text, end in re.findall(r"([^{};]*)([{};])", css)]
    declarations = [text for text, end in pieces if end == ";"]
    selectors = [text for text, end in pieces if end == "{" and not text.startswith("@")]
    page = visit("about:blank")
    assert page.evaluate(BAD_DECLARATIONS, [*declarations, "colour: red"]) == ["colour: red"]
    assert page.evaluate(BAD_SELECTORS, [*selectors, "a:hovers"]) == ["a:hovers"]
