"""Who made a model, as far as its name tells. Models of one maker tend to share their blind spots."""

import re

_FAMILIES = {
    "Anthropic": r"claude",
    "DeepSeek": r"deepseek",
    "OpenAI": r"gpt|\bo\d\b|codex",
    "Google": r"gemini|gemma",
    "Alibaba": r"qwen|qwq",
    "Meta": r"llama",
    "Mistral": r"[a-z]+[sx]tral",
    "xAI": r"grok",
    "Moonshot": r"kimi",
    "Zhipu": r"\bglm",
    "Microsoft": r"\bphi",
    "Cohere": r"command-",
    "IBM": r"granite",
    "Hugging Face": r"smollm",
}


def maker_of(ref: str) -> str:
    """Empty if it is unknown."""
    name = ref.partition(":")[2].lower().removeprefix("models/")
    known = (maker for maker, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, name.partition("/")[0] if "/" in name else "")
