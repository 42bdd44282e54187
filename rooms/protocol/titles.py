"""Gives a question its title: the one line that stands for it in lists, headings and file names."""

from textwrap import shorten

LONGEST_TITLE, OF_A_LONG_QUESTION = 500, 100
CUT = "…"


def title_of(question: str) -> str:
    """Returns the whole question on one line or, if that is too long, how its first line begins."""
    if len(line := " ".join(question.split())) <= LONGEST_TITLE:
        return line
    lines = (each.strip().lstrip("#").strip() for each in question.split("\n") if not each.lstrip().startswith("```"))
    first = next((each for each in lines if any(map(str.isalnum, each))), line)
    short = shorten(first[:LONGEST_TITLE], OF_A_LONG_QUESTION, placeholder=CUT)
    is_whole_words = len(short) >= min(len(first), OF_A_LONG_QUESTION) // 2  # not in a script without spaces
    return short if is_whole_words else first[: OF_A_LONG_QUESTION - 1] + CUT
