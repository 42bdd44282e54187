"""Fits what a program printed into a tool's result."""

QUOTE_MARK = len("> ")  # which the engine puts before each line
SPARE_BYTES = 200  # for the line about the gap, and the engine's heading


def fitted(text: str, max_tokens: int) -> str:
    """Keeps the start and the end of a long text, since an error or a summary comes last, and says what is left out."""
    room = max(max_tokens * 3 - SPARE_BYTES, 60)
    text = text.replace("\0", "\ufffd").encode(errors="replace").decode()
    if len(text) <= room and _cost(text) <= room:
        return text
    start = _start_of(text, room // 3)
    end = _start_of(text[: -room - 1 : -1], room - _cost(start))[::-1]
    return f"{start}\n({len(text) - len(start) - len(end):,} characters are left out here.)\n{end}"


def _cost(text: str) -> int:
    return len(text.encode()) + QUOTE_MARK * len(f"{text}.".splitlines())


def _start_of(text: str, room: int) -> str:
    text = text[:room]
    while (cost := _cost(text)) > room:
        text = text[: len(text) * room // cost]
    # A line is cut only if it is long, since half a number reads as a whole one.
    whole, _, part = text.rpartition("\n")
    return whole if whole and len(part) < room // 2 else text
