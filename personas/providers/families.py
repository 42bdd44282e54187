"""Infers a model's maker, reasoning and window from its name, which behind a gateway may be all that is known."""

import re

_MAKERS = {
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
# Whether it reasons unasked. The first that matches decides.
_REASONS = {
    r"non-?(reasoning|thinking)|gpt-[\d.]+-chat|gpt-chat|qwen.*(instruct|coder)": False,
    r"think|reason|gpt-(oss|[5-9])|\bo[134]\b|claude-[a-z]+-[5-9]\b|claude-(fable|mythos)|gemini-(2\.5|[3-9])": True,
    r"deepseek-(r1|v[4-9]|flash|pro)|qwen[3-9]|qwq|grok-[4-9]|glm-?(4\.[5-9]|[5-9])|kimi-k(2\.[5-9]|[3-9])": True,
    r"magistral|minimax-m|smollm3": True,
    r"gpt-[34]|claude|gemini|gemma|llama|[sx]tral|smollm|qwen": False,
}
# Some servers drop these models' pictures without a word, and the seat would pass for having seen them.
_BLIND = re.compile(r"deepseek(?!.*(vl|vision|ocr))|gpt-(oss|3)|\bo[13]-mini|smollm|qwq|codestral|qwen[\d.]*-coder")
# The smallest window in each family, for a name that the bundled data lacks.
_WINDOWS = {
    r"claude": 200_000,
    r"gpt-(oss|4o|4\.1|[5-9])|\bo[134]\b": 128_000,
    r"gemini-[2-9]": 1_000_000,
    r"deepseek-(v[4-9]|flash|pro)": 1_000_000,
    r"deepseek": 64_000,
    r"grok-[3-9]|kimi-k|glm-?(4\.[5-9]|[5-9])|minimax-m|llama-?(3[.-][123]\b|4)|mistral-(large|medium)": 128_000,
}


def maker_of(ref: str) -> str:
    """Returns the model's maker, or "" if it is unknown. Models of one maker tend to share their blind spots."""
    name = ref.partition(":")[2].lower().removeprefix("models/")
    known = (maker for maker, pattern in _MAKERS.items() if re.search(pattern, name))
    return next(known, name.partition("/")[0] if "/" in name else "")


def reasons_unasked(model: str) -> bool | None:
    """Whether a model of that name reasons by default. None if that is unknown."""
    return next((does for pattern, does in _REASONS.items() if re.search(pattern, model.lower())), None)


def is_blind(model: str) -> bool:
    """Whether a model of that name is known to take no pictures."""
    return bool(_BLIND.search(model.lower()))


def family_of(model: str) -> tuple[str, int] | None:
    """The name from its family's word on, without what a gateway puts before it, and that family's smallest window."""
    for pattern, window in _WINDOWS.items():
        if found := re.search(pattern, name := model.lower().rpartition("/")[2]):
            return name[found.start() :], window
    return None
