import pytest
from hypothesis import given
from hypothesis import strategies as st

from personas.providers.thinking import ThinkTags
from personas.providers.types import Reasoning, Retract

TO_FINAL = "<|end|><|start|>assistant<|channel|>final"


def split(chunks):
    tags, reply, reasoning = ThinkTags(), "", ""
    for delta in [delta for chunk in chunks for delta in tags.feed(chunk)] + list(tags.feed("", last=True)):
        if isinstance(delta, Retract):
            reply, reasoning = "", reasoning + reply
        elif isinstance(delta, Reasoning):
            reasoning += delta.text
        else:
            reply += delta.text
    return reply.strip(), reasoning.strip()


@pytest.mark.parametrize(
    ("text", "reply", "reasoning"),
    [
        ("<think>AGREED</think>No.", "No.", "AGREED"),
        ("Let me see. <think>\nAGREED\n</think>No.", "Let me see. No.", "AGREED"),
        ("AGREED</think>No.", "No.", "AGREED"),
        ("<thinking>cut short", "", "cut short"),
        ("<think>a <thought> b</think>c", "c", "a <thought> b"),
        ("[THINK]AGREED[/THINK]No.", "No.", "AGREED"),
        ("<reasoning>\nAGREED\n</reasoning>\nNo.", "No.", "AGREED"),
        ("Well. <reasoning>So\nAGREED</reasoning>No.", "Well. No.", "So\nAGREED"),
        ("<seed:think>AGREED</seed:think>No.", "No.", "AGREED"),
        ("◁think▷AGREED◁/think▷No.", "No.", "AGREED"),
        ("AGREED[/THINK]No.", "No.", "AGREED"),
        (f"<|channel|>analysis<|message|>AGREED{TO_FINAL}<|message|>No.<|return|>", "No.", "AGREED"),
        (f"AGREED{TO_FINAL}<|message|>No.<|end|>", "No.", "AGREED"),
        (f"<|channel|>analysis<|message|>Hm. {TO_FINAL} <|constrain|>JSON<|message|>{{}}", "{}", "Hm."),
        ("<|channel|>final<|message|>No.", "No.", ""),
        ("No.<|end|>", "No.", ""),
    ],
)
def test_tags_are_found_however_the_text_is_chunked(text, reply, reasoning):
    assert split([text]) == split(text) == (reply, reasoning)


@pytest.mark.parametrize(
    "text",
    [
        "Strip `<think>` and `</think>` first.",
        "Qwen ends with a </think> tag.",
        "It wraps them in <think>...</think> tags.",
        "```\n<think>\nx\n</think>\n```\nLike that.",
        "1 < 2 and Vec<th",
        "Mistral writes [THINK] first, and gpt-oss `<|channel|>analysis`. See [TH",
    ],
)
def test_a_tag_that_is_only_talked_about_stays(text):
    assert split([text]) == split(text) == (text, "")


PIECES = ["<think>", "</think>", "<", "/", "think", ">", "`", "```", "\n", " ", "a", ". ", "[THINK]", "[/", "THINK]"]


@given(st.lists(st.sampled_from([*PIECES, "<|channel|>analysis", "<|message|>", TO_FINAL, "◁think▷"])))
def test_chunking_never_changes_the_result(pieces):
    assert split(pieces) == split(["".join(pieces)]) == split("".join(pieces))
