import pytest

from meetingroom.lib.commonmark import finished_blocks
from meetingroom.lib.markdown import Chip, render
from tests.waiting import eventually


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "![x](http://leak.test/?secret)",
        "[x](javascript:alert(1))",
        '```"><script>\n<script>\n```',
        "```html\n<script>alert(1)</script>\n```",
    ],
)
def test_nothing_can_run_or_fetch(text):
    assert not any(danger in render(text) for danger in ("<script", "<img", 'href="javascript'))


def test_what_looks_like_html_stays_text():
    assert render("Vec<T> & co") == "<p>Vec&lt;T&gt; &amp; co</p>\n"


def test_code_is_highlighted():
    eventually(lambda: '<span class="k">def</span>' in render("```python\ndef f(): pass\n```"))


@pytest.mark.parametrize(
    ("draft", "finished"),
    [("One", ""), ("One\n\nTw", "One\n\n"), ("One\n\n```\na\n\nb", "One\n\n"), ("- a\n\n- b", "")],
)
def test_a_block_is_finished_only_once_the_next_has_begun(draft, finished):
    assert finished_blocks(draft) == finished


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<details>\n**Why**\n</details>", "<p>&lt;details&gt;<br>\n<strong>Why</strong><br>\n&lt;/details&gt;</p>\n"),
        ("5~10 or 20~30, ~~not~~", "<p>5~10 or 20~30, <del>not</del></p>\n"),
        ("`![a] ~ \\<`", "<p><code>![a] ~ \\&lt;</code></p>\n"),
        ("# Title", "<h3>Title</h3>\n"),
    ],
)
def test_signs_mean_what_an_engineer_means_by_them(text, html):
    assert render(text) == html


def test_an_image_is_a_link_and_an_address_keeps_its_signs():
    assert '!<a href="http://a.test/~me" rel="noopener noreferrer nofollow">chart</a>' in render(
        "![chart](http://a.test/~me)"
    )
    assert '<a href="http://a.test"' in render("<http://a.test>")


def test_a_chip_stands_only_in_plain_text():
    html = render(
        "O1 O12 `O1` [O1](http://a.test) [[Q & A]]", [Chip("O1", "#O1", "cite"), Chip("[[Q & A]]", "/q", "cite", "Q")]
    )

    assert (html.count('href="#O1"'), html.count('href="/q"')) == (1, 1)


WIDE = "|" + "h|" * 200 + "\n|" + "-|" * 200 + "\n" + "c\n" * 200 + "\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(WIDE * 40, id="tables of empty cells"),
        pytest.param("".join(f"> {line}\n" for line in WIDE.splitlines()) * 10, id="the same, quoted"),
        pytest.param(f"[r]: http://a.test/{'x' * 9000}\n\n" + "[r] " * 9000, id="a long reference"),
        pytest.param(">" * 50_000 + "c", id="quotations within quotations"),
        pytest.param("```c\nc" + "\n" * 49_000 + "!\n```", id="what a lexer takes minutes over"),
    ],
)
def test_the_html_is_never_far_longer_than_the_text_and_still_holds_it(text):
    html = render(text)

    assert len(html) < 13 * len(text)
    assert "c" in html or "[r]" in html


def test_code_is_coloured_again_after_a_text_that_was_given_up_on():
    assert "<span" not in render("```c\nx" + "\n" * 48_000 + "!\n```")
    eventually(lambda: "<span" in render("```python\nimport this\n```"))


def test_a_formula_that_takes_for_ever_is_shown_as_its_source_and_others_are_typeset_again():
    endless = f"$$x = {'[1. ' * 200}$$"

    assert render(endless) == f"<p>{endless}</p>\n"
    eventually(lambda: "<math>" in render("$x^2$"))
