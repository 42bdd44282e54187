import pytest

from meetingroom.lib.markdown import finished_blocks, render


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
    assert '<span class="k">def</span>' in render("```python\ndef f(): pass\n```")


@pytest.mark.parametrize(
    ("draft", "finished"),
    [("One", ""), ("One\n\nTw", "One\n\n"), ("One\n\n```\na\n\nb", "One\n\n"), ("- a\n\n- b", "")],
)
def test_a_block_is_finished_only_once_the_next_has_begun(draft, finished):
    assert finished_blocks(draft) == finished
