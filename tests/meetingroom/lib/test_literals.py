"""Replies as they were meant, in a page and in a terminal."""

import re
from html import unescape
from io import StringIO

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.console import Console

from meetingroom.cli.run.markdown import styled
from meetingroom.lib.markdown import render
from meetingroom.lib.text import plain


@pytest.fixture(autouse=True)
def _rested(monkeypatch):
    monkeypatch.setattr("meetingroom.lib.typesetting.REST_SECONDS", 0)  # another test may have tired it


def in_a_page(text):
    return unescape(re.sub("<[^>]*>", "", render(text))).strip()


def in_a_terminal(text, width=200):
    Console(file=(printed := StringIO()), width=width).print(styled(text))
    return "\n".join(line.strip() for line in printed.getvalue().split("\n")).strip()


@pytest.mark.parametrize("show", [in_a_page, in_a_terminal])
@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24, x**2 + y**2, (a+b)*(c+d)*e and π*ρ*σ",
        "COUNT(*) or COUNT(*), .*a.*, *args and **kwargs",
        "*p and char*, *q and size_t* too",
        "src/**/*.py, **/node_modules/**, src/*/a/* and *.js",
        "__init__.py and \\sum_{i}{a}_{i} + {b}_{j}",
        "C:\\*.txt, \\\\server\\_x, \\d+\\.\\d+ and make \\\nall",
        "$5 and $10, US$5, 5$ or 10$, $5-$10, $5/month or 3$",
        '$HOME/$USER, "$a" "$b", $$ or $$$',
        "x\n=\ny\n-\nz",
        "+ cheap\n- slow",
        "[E1]: failed",
        ">= 5 is needed\n>50% are\n# of tries: 3",
        "1200\n+ 300\n-----\n1500",
        "LIKE '_a_', \"*test*\" and ${A}_${B}; 5$",
        "handlers[i](event)",
        "\\(total cost = 5\\), $\\nosuch{x}_1*2*3$ and $a\\phantom{0}$",
    ],
)
def test_no_sign_is_lost(show, text):
    assert show(text) == text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a**/**b**, **S**ingle, **366**[E1]", "<b>a</b>/<b>b</b>, <b>S</b>ingle, <b>366</b>[E1]"),
        ("**2*3*4**, *a **b** c*, ***d***", "<b>2*3*4</b>, <em>a <b>b</b> c</em>, <em><b>d</b></em>"),
        ("这是**“重点”**的，**注意：**后面", "这是<b>“重点”</b>的，<b>注意：</b>后面"),
        ("**src/**: **.env** \\*a\\* _b_", "<b>src/</b>: <b>.env</b> *a* <em>b</em>"),
        ("`$x$ 2*3`", "<code>$x$ 2*3</code>"),
    ],
)
def test_emphasis_that_was_meant_is_shown(text, html):
    assert render(text).replace("strong>", "b>") == f"<p>{html}</p>\n"
    assert in_a_terminal(text) == in_a_page(text)


@pytest.mark.parametrize(
    ("text", "is_a_block"),
    [("$x^2$", False), ("\\(x^2\\)", False), ("$$x^2$$", True), ("\\[\nx^2\n\\]", True), ("> $$\n> x^2\n> $$", True)],
)
def test_a_formula_is_typeset_and_a_terminal_shows_its_source(text, is_a_block):
    assert ("<math" + ' display="block"' * is_a_block + "><msup><mi>x</mi><mn>2</mn></msup></math>") in render(text)
    assert re.sub(r"[\s▌]", "", in_a_terminal(text)) == re.sub(r"[\s>]", "", text)


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("$$\na\n=\n    b\n- c\n$$", "a=b−c"),
        ("$50% + x$ for $5", "50%+x for $5"),
        ("$$\\begin{align} a &= 1 \\\\ b &= 2 \\end{align}$$", "a=1b=2"),
        ("$$a \\tag{1}$$", "a(1)"),
        ("$\\text{<script>}$", "<script>"),
    ],
)
def test_a_formula_holds_all_that_was_written_and_no_more(text, signs):
    assert ("<math" in render(text), in_a_page(text)) == (True, signs)
    assert not re.search("style=.[a-z]+-|<script|<h3", render(text))


def test_a_table_keeps_every_cell():
    table = "| a | b |\n|---|---|\n| `x|y` | one<br>two |\n| $P(A|B)$ | p || q |\n| 1 | a_very_long_name_indeed |"
    cells = re.findall("<td>(.*?)</td>", render(table))

    assert [cells[0], cells[1], cells[3]] == ["<code>x|y</code>", "one<br>two", "p || q"]
    assert ("<math>" in cells[2], "…" in in_a_terminal(table, 24), "x|y" in in_a_terminal(table)) == (True, False, True)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("1. a\n3. b\n4. c", "1 3 4"), ("1. a\n1. b\n1. c", "1 2 3"), ("2. a\n\n3. b\n\n1. c", "2 3 1")],
)
def test_a_list_keeps_its_numbers(text, numbers):
    assert re.findall(r"\d", in_a_terminal(text)) == numbers.split()


SIGNS = ["$", "$$", "\\(", "\\)", "\\[", "\\]", "*", "**", "`", "```", "|", "|-|-|", "<br>", "\n", "\n\n", " ", "> "]
SIGNS += [
    "[",
    "](",
    "](http://a.test/",
    ")",
    "<",
    '"',
    "_",
    "\\",
    "=",
    "    ",
    "1. ",
    "\ufdd3",
    "\U0001fffe",
    "x",
    "<b>",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(SIGNS), max_size=25).map("".join))
def test_any_mix_of_signs_renders_with_no_stand_in_and_no_tag_of_its_own(text):
    assert not re.search(
        "[\ufdd0-\ufdef\U0001fffe-\U0003ffff]|<b>|%EF%B7", render(text) + in_a_terminal(text).replace("<b>", "")
    )


def test_a_list_and_a_line_of_plain_text_keep_their_signs():
    assert in_a_page("- > 100 ms\n- # of tries").split("\n") == ["> 100 ms", "# of tries"]
    assert plain("**Use** x**2 + y**2 and **kwargs") == "Use x**2 + y**2 and **kwargs"
