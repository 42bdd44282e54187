"""Notices that a reply has begun to repeat itself word for word, which it would do up to its output limit."""

import re

STEP = 250  # the text is looked at each time it has grown by this much, however it was chunked
PROBE, LONGEST_UNIT, FEWEST_REPEATS = 64, 2000, 10
PROSE_RUN, CODE_RUN = 1500, 12_000  # a fixture may repeat its rows on purpose
_LETTER, _SENTENCE_END = re.compile(r"[^\W\d_]"), re.compile(r"[.!?。！？\n](?![.\d])")


class LoopWatch:
    """Detects a streamed reply that repeats itself, and sets `cut_at`."""

    def __init__(self) -> None:
        self._seen = 0
        self.cut_at: int | None = None  # where the first repeat begins

    def look(self, text: str) -> None:
        """Checks the text for a loop. Call it with the whole text each time that it grows."""
        while self.cut_at is None and self._seen + STEP <= len(text):
            self._seen += STEP
            if self._seen >= PROSE_RUN:
                self.cut_at = _first_repeat(text, self._seen)


def _first_repeat(text: str, end: int) -> int | None:
    probe, before = text[end - PROBE : end], end - 1
    for _ in range(FEWEST_REPEATS):  # the probe may also recur within one unit
        if (found := text.rfind(probe, max(end - PROBE - LONGEST_UNIT, 0), before)) < 0:
            return None
        unit, before = end - PROBE - found, found + PROBE - 1
        run = CODE_RUN if text.count("```", 0, end) % 2 else PROSE_RUN
        start = end - max(run, FEWEST_REPEATS * unit)
        if start >= 0 and text[start : end - unit] == text[start + unit : end]:
            if not _is_a_phrase(text[end - unit : end]):
                return None
            while start and text[start - 1] == text[start - 1 + unit]:
                start -= 1
            return _end_of_sentence(text, start + unit, unit)
    return None


def _is_a_phrase(unit: str) -> bool:
    """Whether the repeated unit is words, and not padding or a matrix of zeros."""
    return bool(_LETTER.search(unit) and (_SENTENCE_END.search(unit) or unit.count(" ") > 1 or len(unit) > PROBE))


def _end_of_sentence(text: str, at: int, unit: int) -> int:
    """Moves the cut to a sentence's end, since the run begins a little early if the sentence before ends alike."""
    ending = _SENTENCE_END.search(text, at - 2, at + unit - 2)
    return ending.end() if ending else at
