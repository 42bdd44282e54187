"""Estimates token counts without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """Estimates a text's tokens, at three bytes each.

    Errs high for English (four bytes a token), and is near for code and for scripts of three bytes a character.
    """
    return len(text.encode()) // 3 + 1
