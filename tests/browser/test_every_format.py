from playwright.sync_api import expect

from rooms.protocol.formats import FORMATS
from tests.browser.looks import assert_accessible
from tests.rest import SMALL_DIFF

DIFF_FILE = {"name": "a.diff", "mimeType": "text/plain", "buffer": SMALL_DIFF.encode()}
# What its page shows that the others' do not.
OWN_PART = {
    "roundtable": "Written by Moderator",
    "debate": "Each seat's last word",
    "deliberation": "How agreement moved",
    "code-review": "Download as SARIF",
    "podcast": "in #9",
    "collaboration": "The deliverable lacks these sections",
    "brainstorm": "Shortlist",
    "council": "After the check",
    "synthesis": "The answers, side by side",
    "single": "Written by Assistant",
}


def test_each_format_is_started_in_the_page_and_ends_on_its_own_kind_of_outcome(server, provider, visit):
    provider.script = lambda call: "RANKING: A, B, C" if "RANKING" in call.task else None
    page = visit(server.url, "mel")
    for name in FORMATS:
        page.goto(f"{server.url}/rooms/new/")
        page.get_by_text("choose what you want").click()
        page.locator(f"[name=scenario][value={name}]").check()
        page.get_by_label("What should the room settle?").fill("Tabs or spaces?")
        page.keyboard.press("Enter")
        if name == "code-review":
            expect(page.locator("main")).to_contain_text("A code review needs a diff")
            page.locator("[type=file]").first.set_input_files(DIFF_FILE)
            expect(page.locator(".attachment")).to_contain_text("a.diff")
            page.get_by_label("What should the room settle?").press("Enter")
        expect(page.locator("#outcome")).to_contain_text(OWN_PART[name])
        if name in ("deliberation", "brainstorm"):
            assert_accessible(page)
