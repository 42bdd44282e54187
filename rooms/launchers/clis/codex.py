"""Launches and configures the Codex CLI."""

import json
import os
import tomllib
from pathlib import Path

from rooms.launchers.clis.cli import TOKEN_VARIABLE, Cli, Launch, Servers

FEATURES_OFF = (
    *("shell_tool", "view_image", "image_generation", "browser_use", "computer_use", "sleep_tool", "tool_suggest"),
    *("multi_agent", "goals", "apps", "plugins", "hooks", "memories"),
)


def _launch(servers: Servers, _token: str) -> Launch:
    settings: dict[str, object] = {
        "approval_policy": "never",
        "web_search": "disabled",
        "agents.enabled": False,
        **_credentials_store_setting(),
        **{f"features.{name}": False for name in FEATURES_OFF},  # `--disable` fails on a name that a version lacks
        # Otherwise the tools are called from cells of JavaScript, which give up on a poll after half a minute.
        "features.code_mode.direct_only_tool_namespaces": ["mcp__room", "mcp__folder"],
    }
    configured: dict[str, dict[str, object]] = {"room": {"url": servers.room, "bearer_token_env_var": TOKEN_VARIABLE}}
    if servers.folder:
        configured["folder"] = {"command": servers.folder[0], "args": servers.folder[1:]}
    for name, server in configured.items():
        server |= {"required": True, "default_tools_approval_mode": "approve"}
        settings |= {f"mcp_servers.{name}.{key}": value for key, value in server.items()}
    return Launch(
        [
            *("exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")),
        ]
    )


def _credentials_store_setting() -> dict[str, object]:
    """Returns the member's setting for where Codex stores its login.

    Ignoring their configuration would otherwise lose a login that is kept in the system's keyring.
    """
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return {key: str(value) for key, value in own.items() if key == "cli_auth_credentials_store"}


def _settings(url: str, token: str) -> str:
    return f"[mcp_servers.room]\nurl = {_toml(url)}\nhttp_headers = {{ Authorization = {_toml(f'Bearer {token}')} }}"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # strings, truth values and lists are written alike in both


CODEX = Cli("codex", "Codex", "codex", _launch, _settings, "~/.codex/config.toml", tried="0.177.3")
