"""The providers that work without being added, from their usual variables."""

from collections.abc import Mapping
from dataclasses import replace

from personas.providers.types import Endpoint, Kind

OLLAMA_PORT = 11434

_CHAT = Kind.OPENAI_COMPATIBLE
_PRESETS = {
    name: Endpoint(name, kind, base_url, key_variable=key_variable)
    for name, kind, base_url, key_variable in [
        ("openai", Kind.OPENAI_RESPONSES, "https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("anthropic", Kind.ANTHROPIC, "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        ("gemini", _CHAT, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
        ("deepseek", _CHAT, "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
        ("openrouter", _CHAT, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        ("routerai", _CHAT, "https://routerai.ru/api/v1", "ROUTERAI_API_KEY"),
        ("ollama", Kind.OLLAMA, f"http://localhost:{OLLAMA_PORT}", ""),
        ("ollama-cloud", Kind.OLLAMA, "https://ollama.com", "OLLAMA_API_KEY"),
    ]
}
NAMES = tuple(_PRESETS)


def preset(name: str, environ: Mapping[str, str]) -> Endpoint | None:
    if name not in _PRESETS:
        return None
    endpoint = replace(_PRESETS[name], api_key=environ.get(_PRESETS[name].key_variable, "").strip())
    if name == "ollama":
        # It answers one request at a time, and the first must wait for the model to load.
        address = _ollama_address(environ.get("OLLAMA_HOST", "").strip(" \t\r\n\"'")) or endpoint.base_url
        return replace(endpoint, base_url=address, concurrency=1, first_token_seconds=600)
    if name not in ("openai", "anthropic"):
        return endpoint
    endpoint = replace(endpoint, headers=_headers(name.upper(), environ))
    if gateway := environ.get(f"{name.upper()}_BASE_URL", "").strip():
        # The key is that gateway's, and must go nowhere else. Every gateway speaks Chat Completions.
        return replace(endpoint, base_url=gateway, kind=_CHAT if name == "openai" else endpoint.kind)
    return endpoint


def configured(environ: Mapping[str, str]) -> list[Endpoint]:
    """Returns the presets whose key is set."""
    return [endpoint for name in NAMES if (endpoint := preset(name, environ)) and endpoint.api_key]


def _headers(maker: str, environ: Mapping[str, str]) -> dict[str, str]:
    """Reads extra headers from the variables that the maker's SDK reads, so that they reach the model list too."""
    lines = (line.partition(":") for line in environ.get(f"{maker}_CUSTOM_HEADERS", "").splitlines())
    headers = {name.strip(): value.strip() for name, colon, value in lines if colon}
    workspace = environ.get("ANTHROPIC_WORKSPACE_ID", "").strip() if maker == "ANTHROPIC" else ""
    return {"anthropic-workspace-id": workspace, **headers} if workspace else headers


def _ollama_address(host: str) -> str:
    if not host or "://" in host:
        return host
    if host.count(":") > 1 and "[" not in host:
        host = f"[{host}]"
    host = host.removeprefix("0.0.0.0").removeprefix("[::]")
    host = f"localhost{host}" if host[:1] in ("", ":") else host
    return f"http://{host}" if ":" in host.rpartition("]")[2] else f"http://{host}:{OLLAMA_PORT}"
