"""Tells text from binary data, and decodes text of an unknown encoding."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE


def is_binary(data: bytes) -> bool:
    """Whether the data is binary by git's rule, a NUL in the first 8,000 bytes. UTF-16 with a BOM counts as text."""
    return b"\0" in data[:8000] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def decode(data: bytes) -> tuple[str, str]:
    """Guesses the encoding, and returns the text and that encoding's name."""
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-8"])
    return read.unicode_markup or "", read.original_encoding or "utf-8"
