import pytest
from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.rooms.files.samples import DIFF, pdf, write
from tests.scripted import Gate, Say, use

pytestmark = pytest.mark.embedded

REVIEW = """\
The plan asks for it: plan.pdf p. 2 `Refunds are logged`.

OBJECTION: [blocker] app/pay.py:14 `db.execute(f"DELETE FROM orders` Injection.
OBJECTION: [suggestion] app/limits.py:2 `TIMEOUT = 0` never waits.
NOT AGREED"""
HAND_OVER = """([kind, name, text]) => {
    const data = new DataTransfer(), options = {bubbles: true, cancelable: true};
    name ? data.items.add(new File([text], name)) : data.setData("text/plain", text);
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent(kind, {dataTransfer: data, ...options})
        : new ClipboardEvent(kind, {clipboardData: data, ...options}));
}"""


def test_a_pasted_diff_is_reviewed_and_each_finding_can_be_traced(server, provider, visit, tmp_path):
    def script(call):
        if call.seat == "Breaker":
            return REVIEW if call.results else use("read_file", path="plan.pdf")
        return "O1: Conceded.\n\nO2: Disputed, it is 30." if call.seat == "Maintainer" else "AGREED"

    provider.script = script
    write(tmp_path, {"plan.pdf": pdf("Aims", "Refunds are logged."), "shop/a.py": "a = 1", "shop/.env": "KEY=1"})
    write(tmp_path, {"shop/.gitignore": "*.log", "shop/run.log": "noise"})
    page = visit(f"{server.url}/rooms/new/", "mel")
    page.evaluate(HAND_OVER, ["paste", None, DIFF])
    expect(page.locator("[data-summary]")).to_have_text("Code review")
    page.locator("[type=file][multiple]").set_input_files(tmp_path / "plan.pdf")
    page.locator("[webkitdirectory]").set_input_files(tmp_path / "shop")
    expect(page.locator(".attachment")).to_have_count(3)
    expect(page.locator(".left-out")).to_contain_text(".env")
    expect(page.locator("[data-attached]")).not_to_contain_text("run.log")
    page.get_by_label("What should the room settle?").fill("Is it safe?")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Changes requested")
    outcome = page.url

    page.get_by_role("link", name="With its defence").first.click()
    expect(page.locator("#finding-O1")).to_contain_text("Conceded.")
    expect(page.locator("#finding-O2")).to_contain_text("not found")
    assert_accessible(page)

    page.goto(outcome)
    page.get_by_text("Transcript", exact=True).click()
    page.get_by_text("1 tool call").first.click()
    expect(page.locator(".steps").first).to_contain_text("read_file")
    with page.expect_navigation():
        page.get_by_role("link", name="Prompt").first.click()
    expect(page.locator("main")).to_contain_text("check_owner(order)")
    assert_accessible(page)

    page.goto(outcome)
    page.get_by_text("Transcript", exact=True).click()
    page.get_by_role("link", name="plan.pdf p. 2").first.click()
    expect(page.locator("main")).to_contain_text("Refunds are logged.")
    assert_accessible(page)


def test_a_file_dropped_on_a_running_session_reaches_the_next_seat(server, provider, visit):
    provider.queue = [Say("Tabs are", gate := Gate())]
    page = visit(server.api("mel").start("debate", rounds=1)["url"], "mel", viewport={"width": 375, "height": 700})
    gate.wait_until_reached()
    expect(page.locator("[data-region=pending]")).to_contain_text("Tabs are")
    page.evaluate(HAND_OVER, ["drop", "style.md", "Use spaces."])
    expect(page.locator(".attachment")).to_contain_text("style.md")
    gate.open()
    expect(page.locator("#outcome")).to_be_visible()

    assert ["style.md" in call.prompt for call in provider.calls[:2]] == [False, True]


def test_a_person_cites_a_line_of_the_diff_and_keeps_the_draft_through_a_reload(server, visit):
    seats = [{"role": role} for role in ("moderator", "defender", "attacker")] + [{"role": "security", "kind": "human"}]
    api = server.api("mel")
    session = api.start("code-review", seats=seats, rounds=1, files=[{"name": "change.diff", "text": DIFF}])
    page = visit(session["url"], "mel")
    page.locator("#room[data-ready]").wait_for()
    page.get_by_label("Your turn").fill("Hm.")
    page.get_by_role("button", name="Post").click()
    expect(page.locator("#trouble")).to_contain_text("Say whether you accept")

    page.locator(".own-turn .line", has_text="DELETE FROM orders").click()
    page.keyboard.type("Injection.\n")
    page.get_by_label("Severity").first.select_option("Suggestion")
    page.get_by_label("I accept it").check()
    page.reload()
    page.locator("#room[data-ready]").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Post").click()

    found = next(each for each in api.until(session, "finished")["objections"] if "Injection." in each["text"])
    assert (found["path"], found["line"], found["quote_found"]) == ("app/pay.py", 12, True)
    assert (found["severity"], api.messages(session)[1]["form"]["accepts"]) == ("suggestion", True)


PASTE_A_PICTURE = """async (colour) => {
    const canvas = new OffscreenCanvas(600, 200), pen = canvas.getContext("2d"), data = new DataTransfer();
    pen.fillStyle = colour;
    pen.fillRect(20, 20, 560, 160);
    data.items.add(new File([await canvas.convertToBlob()], "image.png", {type: "image/png"}));
    document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData: data, bubbles: true, cancelable: true}));
}"""
WORKING = r"""2*3*4 costs $5 or $10, and \(x_1^2\) is **“small”**.

$$\begin{aligned} n &= \left\lfloor \frac{1000}{4} \right\rfloor + \sum_{i=1}^{3} \sqrt{i} \\
&= \boxed{366} \end{aligned}$$"""


def test_pasted_pictures_reach_the_seats_and_a_formula_is_typeset(server, provider, visit):
    provider.script = lambda call: WORKING
    page = visit(f"{server.url}/rooms/new/", "mel")
    for count, colour in enumerate(("teal", "orange"), 1):
        page.evaluate(PASTE_A_PICTURE, colour)
        expect(page.locator(".attachment")).to_have_count(count)
    page.get_by_label("What should the room settle?").fill("Which is better?")
    page.keyboard.press("Enter")

    expect(page.locator("#outcome")).to_contain_text("saw pasted-", timeout=30_000)
    expect(page.locator("#outcome math[display=block]").first).to_be_visible()
    expect(page.locator("#outcome")).to_contain_text("2*3*4 costs $5 or $10")
    assert len(set(provider.calls[0].pictures)) == 2
    assert_accessible(page)
    page.goto(f"{server.url}/files/1/")
    expect(page.locator("figure img")).to_have_js_property("naturalWidth", 600)
    assert_accessible(page)
