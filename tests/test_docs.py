"""The manual hangs together: its links lead somewhere, and the README leads to every page."""

import re

from tests.examples import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*/*.md")]
LONGEST_CELL = 200


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def links_in(page):
    found = re.findall(r'(?:\]\(|src=")([^)#":\s]*)#?([\w-]*)[)"]', re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page.name, *link) for page in PAGES for link in links_in(page)]

    assert len(links) > 200
    assert [(name, to, at) for name, to, at in links if not to.exists() or (at and at not in anchors_in(to))] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {to for to, _ in links_in(PAGES[0])} == set()


def test_no_paragraph_sits_in_a_cell():
    rows = (line for page in PAGES for line in prose_of(page).splitlines() if line.startswith("|"))
    cells = (cell for row in rows for cell in re.sub(r"\]\([^)]*\)", "", row).split("|"))

    assert [cell for cell in cells if len(cell) > LONGEST_CELL] == []
