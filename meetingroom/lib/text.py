from codecs import BOM_UTF16_BE, BOM_UTF16_LE


def is_binary(data: bytes) -> bool:
    """By git's rule."""
    return b"\0" in data[:8000] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def decode(data: bytes) -> tuple[str, str]:
    """The text, and its encoding."""
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-8"])
    return read.unicode_markup or "", read.original_encoding or "utf-8"
