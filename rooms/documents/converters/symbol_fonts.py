"""Reads text in the fonts Symbol and Wingdings, whose codes are not Unicode: there, 5 µs is stored as 5 ms."""

import re

_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20)),
    **dict(enumerate("‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x60)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0)),
    0xF1: "⟩",
    0xF2: "∫",
}
_WINGDINGS = dict(zip(b"JLlno\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹●■☐▪☐➢←→➔✗✓☒☑", strict=True))
_PRIVATE = 0xF000  # where such fonts have a second copy of their codes


def is_a_symbol_font(font: str) -> bool:
    return bool(re.fullmatch(r"(?i)(?:[A-Z]{6}\+)?(?:symbol|wingdings)(?:mt|-regular|\d)?", font))


def in_unicode(text: str, font: str) -> str:
    if not is_a_symbol_font(font):
        return text
    signs = _SYMBOL if "symbol" in font.lower() else _WINGDINGS | {0x20: " "}
    codes = (code - _PRIVATE if code >> 8 == _PRIVATE >> 8 else code for code in map(ord, text))
    return "".join(signs.get(code, "\ufffd") if code < 0x100 else chr(code) for code in codes)
