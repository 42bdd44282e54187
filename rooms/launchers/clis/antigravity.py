"""Launches and configures the Antigravity CLI."""

import json

from rooms.launchers.clis.cli import PROMPT, Cli, Launch, Servers

SETTINGS_FILE = ".agents/mcp_config.json"
CAUTION = (
    "Antigravity is not locked down, so it may do whatever your own settings allow it. It can use the room only once "
    "permissions.allow in ~/.gemini/antigravity-cli/settings.json has mcp(room/*), and for --read mcp(folder/*)."
)


def _launch(servers: Servers, token: str) -> Launch:
    configured = {"room": _room(servers.room, token)}
    if servers.folder:
        configured["folder"] = {"command": servers.folder[0], "args": servers.folder[1:]}
    files = {SETTINGS_FILE: json.dumps({"mcpServers": configured})}
    return Launch(["-p", PROMPT, "--print-timeout", "600m"], stdin="", files=files)


def _settings(url: str, token: str) -> str:
    return json.dumps({"mcpServers": {"room": _room(url, token)}}, indent=2)


def _room(url: str, token: str) -> dict[str, object]:
    return {"serverUrl": url, "headers": {"Authorization": f"Bearer {token}"}}


ANTIGRAVITY = Cli("antigravity", "Antigravity", "agy", _launch, _settings, SETTINGS_FILE, caution=CAUTION)
