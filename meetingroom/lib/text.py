"""Tells text from binary data, decodes it, folds it for matching, and shortens it."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

_BOLD = re.compile(r"(?<![A-Za-z\d)])\*\*(?!\s)((?:[^*\n]|\*(?!\*)){1,500}+)(?<!\s)\*\*(?!\d)")  # but not x**2
STRUCK_THROUGH = str.maketrans("łøđı", "lodi")  # Unicode does not take these apart


def is_binary(data: bytes) -> bool:
    """Whether the data is binary by git's rule, a NUL in the first 8,000 bytes. UTF-16 with a BOM counts as text."""
    return b"\0" in data[:8000] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def decode(data: bytes) -> tuple[str, str]:
    """Guesses the encoding, and returns the text and that encoding's name."""
    import chardet

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1)
    encoding = found["encoding"] or "utf-8"
    return data.decode(encoding, "replace"), encoding


def remark_on(encoding: str) -> str:
    """Says which encoding a text was read in, unless that is UTF-8 or a part of it."""
    is_usual = encoding.lower() in ("ascii", "utf-8", "utf-8-sig")
    return "" if is_usual else f"It is not UTF-8, and was read as {encoding}."


def folded(text: str) -> str:
    """Returns the text without case and accents, for matching what a person types."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold()).translate(STRUCK_THROUGH)


def cut_short(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest].rstrip()}…"


def plain(markdown: str) -> str:
    """Returns the text on one line, and without the commonest signs of Markdown."""
    return " ".join(_BOLD.sub(r"\1", re.sub(r"(?m)^(?: |>(?![=\d])|#+ )+|\[\[|\]\]", "", markdown)).split())
