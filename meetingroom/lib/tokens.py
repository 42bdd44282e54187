"""Estimates token counts without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """Estimates a text's tokens, at three bytes each.

    Errs high for English (four bytes a token), and is near for code and for scripts of three bytes a character.
    """
    return len(text.encode()) // 3 + 1


def estimate_picture_tokens(width: int, height: int) -> int:
    """Estimates a picture's tokens by Anthropic's rule, and at no less than Gemini 3 counts for any picture."""
    return max(width * height // 750, 1120)
