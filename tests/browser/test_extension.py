"""Tests the real extension, as downloaded, on pages that only a click on its icon opens to it."""

import re
from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest
from playwright.sync_api import expect

from rooms.threads.status import DISCLOSURE
from tests.browser import sites
from tests.browser.conftest import FLAGS
from tests.installation import PASSWORD


class Extension:
    def __init__(self, context, site):
        self.site, self.page, self.popup = site, context.new_page(), context.new_page()
        self._devtools = context.browser.new_browser_cdp_session()

    def install(self, folder):
        self._id = self._devtools.send("Extensions.loadUnpacked", {"path": str(folder)})["id"]

    def click(self, path=None):
        """Clicks the extension's icon, and opens the popup's page in a tab, as Playwright cannot reach a popup."""
        if path:
            self.page.goto(self.site.url + path)
        self.page.bring_to_front()
        tabs = self._devtools.send("Target.getTargets", {"filter": [{"type": "tab"}]})["targetInfos"]
        tab = next(each["targetId"] for each in tabs if each["url"] == self.page.url)
        self._devtools.send("Extensions.triggerAction", {"id": self._id, "targetId": tab})
        self.popup.goto(f"chrome-extension://{self._id}/popup.html")
        self.popup.locator("#in-the-app[href]").wait_for()  # it has found its tab
        self.popup.bring_to_front()  # behind, it is drawn once a second

    def press(self, name):
        self.popup.get_by_role("button", name=name, exact=True).click()

    def draft(self, to=None):
        if to:
            self.popup.get_by_role("radio", name=to).check()
        self.popup.get_by_label("Your side").fill("Spaces.")
        self.press("Send it, and draft a reply")

    def says(self, words):
        expect(self.popup.get_by_text(words).first).to_be_visible()

    def typed(self):
        self.says("It is in the page's reply box")
        boxes = self.page.locator("textarea:visible, [contenteditable]").evaluate_all(
            "all => all.map(box => box.value ?? box.innerText)"
        )
        assert (self.page.evaluate("attempts"), self.site.posts) == ([], [])
        return [re.sub(r"\n+", "\n", text) for text in boxes if text]


@pytest.fixture
def extension(chromium, server, tmp_path):
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as member:
        member.get("/accounts/login/")
        csrf = lambda: {"csrfmiddlewaretoken": member.cookies["meetingroom_csrf"]}  # noqa: E731
        member.post("/accounts/login/", data={"login": "mel", "password": PASSWORD, **csrf()})
        ZipFile(BytesIO(member.get("/settings/extension.zip").content)).extractall(tmp_path / "extension")
        token = re.search(r"mr_[\w-]+", member.post("/settings/extension/", data=csrf()).text)[0]
    context = chromium[0].launch_persistent_context(
        tmp_path / "profile",
        executable_path=chromium[1],
        args=[*FLAGS, "--enable-unsafe-extension-debugging"],
        ignore_default_args=["--disable-extensions"],
    )
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    with context, sites.serving() as site:
        extension = Extension(context, site)
        extension.install(tmp_path / "extension")
        extension.click("/essay")
        extension.popup.get_by_label("Token").fill(f" {token} ")
        extension.press("Pair")
        extension.says("Paired as mel")
        yield extension
    assert errors == []


def test_from_capture_to_a_filled_composer_with_nothing_submitted(extension, server, provider):
    api, popup = server.api("mel"), extension.popup
    provider.script = lambda call: "<reply>Spaces line up.</reply>"
    threads = lambda: api.ok("GET", "/threads")["items"]  # noqa: E731
    filled = [f"{sites.TYPED}\nSpaces line up.\n{DISCLOSURE}"]

    for count, (path, site) in enumerate(sites.SITES.items()):
        extension.click(path)
        extension.says("<img src=x onerror=alert(1)>")
        assert len(threads()) == count
        extension.draft(to="bob")
        extension.press("Approve, and type it in")
        assert extension.typed() == filled, path
        thread = api.ok("GET", f"/threads/{threads()[0]['id']}")
        op, ann, bob = thread["comments"]
        assert thread["url"] == extension.site.url + site.thread
        assert [each["author"] for each in (op, ann, bob)] == [site.opener, "ann", "bob"]
        assert (ann["parent"], bob["parent"]) == (op["id"], {"op": op, "ann": ann}[site.bob_answers]["id"])
        assert ann["text"] == "Tabs, says the guide (https://style.example/tabs)."
        assert bob["text"] == "2. No.\n\nif x:\n    y()\n\n<img src=x onerror=alert(1)>"
        assert bob["url"].startswith(extension.site.url)
    extension.press("Type it in")
    assert extension.typed() == filled

    extension.click("/item?id=10")
    extension.press("Only save the thread")
    extension.says("4 new, 4 in all")
    extension.site.pages["/item?id=10"] = sites.hacker_news(sites.hn_row(14, 1, "di", "Both."))
    extension.click("/item?id=10")
    extension.draft(to="bob")
    extension.says("1 new, 5 in all")
    popup.get_by_role("textbox", name="What should change?").fill("Blunter.")
    provider.script = lambda call: "Spaces." if "Blunter." in call.prompt else None
    extension.press("Send back")
    expect(box := popup.get_by_role("textbox", name="The draft")).to_have_value("Spaces.")
    box.fill("Spaces, always.")
    popup.get_by_role("checkbox", name="Add a disclosure").uncheck()
    extension.press("Approve, and type it in")
    extension.says("a reply is written on the comment's own page")
    expect(extension.page.locator("textarea")).to_have_value(sites.TYPED)
    extension.click("/item?id=12")
    extension.press("Type it in")
    assert extension.typed() == [f"{sites.TYPED}\nSpaces, always."]
    comments = api.ok("GET", f"/threads/{threads()[0]['id']}")["comments"]
    assert [each["parent"] for each in comments] == ["", "10", "11", "10", "13"]

    extension.click("/essay")
    extension.says("No thread was found on this page")
    extension.page.get_by_text("Tabs are a mistake.").select_text()
    extension.click()
    extension.says("The selected text")
    extension.draft()
    extension.press("Approve, and type it in")
    extension.says("This page has no open reply box")
    expect(popup.get_by_role("button", name="Copy")).to_be_visible()
