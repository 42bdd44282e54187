"""Launches and configures Claude Code."""

import json

from rooms.launchers.clis.cli import TOKEN_VARIABLE, Cli, Launch, Servers


def _launch(servers: Servers, _token: str) -> Launch:
    configured = {"room": _room(servers.room, f"${{{TOKEN_VARIABLE}}}")}
    if servers.folder:
        configured["folder"] = {"command": servers.folder[0], "args": servers.folder[1:], "alwaysLoad": True}
    return Launch(
        [
            *("--print", "--no-session-persistence", "--strict-mcp-config", "--mcp-config", "seat.json"),
            *("--tools", "", "--allowedTools", ",".join(f"mcp__{name}__*" for name in configured)),
            *("--permission-mode", "dontAsk", "--settings", "settings.json", "--disable-slash-commands"),
        ],
        # The user's own settings still load, since their login may be in them. Their private notes do not.
        environment={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
        files={"seat.json": json.dumps({"mcpServers": configured}), "settings.json": '{"disableAllHooks": true}'},
    )


def _settings(url: str, token: str) -> str:
    return json.dumps({"mcpServers": {"room": _room(url, token)}}, indent=2)


def _room(url: str, token: str) -> dict[str, object]:
    return {"type": "http", "url": url, "alwaysLoad": True, "headers": {"Authorization": f"Bearer {token}"}}


CLAUDE = Cli("claude", "Claude Code", "claude", _launch, _settings, ".mcp.json", tried="2.1.358")
