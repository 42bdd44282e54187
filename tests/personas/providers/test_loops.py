import pytest

from personas.providers.loops import LoopWatch

PARAGRAPH = "".join(f"Point {number} holds as well. " for number in range(20)) + "\n\n"


def kept(text, chunk):
    watch = LoopWatch()
    for end in range(chunk, len(text) + chunk, chunk):
        watch.look(text[:end])
    return text[: watch.cut_at].strip()


@pytest.mark.parametrize("chunk", [7, 100_000])
@pytest.mark.parametrize(
    ("before", "unit"),
    [
        ("", "I agree with this.\n"),
        ("Here is why it is fine. ", "It is fine. "),
        ("Well: ", "No. "),
        ("结论：", "这个方案很好。"),
        ("First.\n\n", PARAGRAPH),
        ("```\n", "retry(request, 3)\n"),
    ],
)
def test_a_loop_is_cut_where_it_first_repeats(before, unit, chunk):
    assert kept(before + unit * 1000 + "\nAGREED", chunk) == (before + unit).strip()


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"| case {number} | passes | no change is needed here |\n" for number in range(500)),
        "The matrix is\n" + "0, 0, 0, 0, 0, 0, 0, 0\n" * 200 + "and so on.",
        "```\n" + "the same fixture row\n" * 200 + "```",
        PARAGRAPH * 3,
    ],
)
def test_what_repeats_on_purpose_is_kept(text):
    assert kept(text, 7) == text.strip()
