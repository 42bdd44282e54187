from axe_playwright_python.sync_playwright import Axe

NARROW = 375
FINISH_TRANSITIONS = "document.getAnimations().forEach(each => each instanceof CSSTransition && each.finish())"
OPTIONS = {"resultTypes": ["violations"], "preload": False}  # the CSP blocks its copies of imported style sheets
# The formatter breaks any long paragraph, which shows in one whose CSS keeps whitespace.
SHOWN_INDENTATION = r"""[...document.querySelectorAll("body :not(pre, pre *, textarea)")]
  .filter(each => /^\n +\S/.test(each.textContent) && /\n *$/.test(each.textContent))
  .filter(each => (style => style.whiteSpace === "pre-wrap" && style.display !== "grid")(getComputedStyle(each)))
  .map(each => each.outerHTML)"""


def assert_accessible(page):
    """Checks a page with axe-core, wide in light and narrow in dark, and for overflow and stray indentation."""
    assert page.evaluate(SHOWN_INDENTATION) == [], page.url
    for width, scheme in ((NARROW, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.evaluate(FINISH_TRANSITIONS)  # or colours are judged on their way from one scheme to the other
        violations = Axe().run(page, options=OPTIONS).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert not serious, (page.url, [(each["id"], each["nodes"][0]["html"]) for each in serious])
        assert page.evaluate("document.documentElement.scrollWidth") == width, page.url
