"""Launches and configures OpenCode."""

import json

from rooms.launchers.clis.cli import TOKEN_VARIABLE, Cli, Launch, Servers

AGENT = "meetingroom-seat"


def _launch(servers: Servers, _token: str) -> Launch:
    configured = {"room": _room(servers.room, f"{{env:{TOKEN_VARIABLE}}}")}
    if servers.folder:
        configured["folder"] = {"type": "local", "command": servers.folder, "enabled": True}
    # On an agent of its own: at the top level these would merge with the user's, which may allow a shell.
    permission = {"*": "deny", **{f"{name}_*": "allow" for name in configured}}
    config = {"share": "disabled", "mcp": configured, "agent": {AGENT: {"mode": "primary", "permission": permission}}}
    return Launch(
        ["run", "--agent", AGENT, "--title", "Meeting Room"],
        # Without the second, it would put the member's private CLAUDE.md into the prompt.
        environment={"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_CLAUDE_CODE": "1"},
    )


def _settings(url: str, token: str) -> str:
    return json.dumps({"mcp": {"room": _room(url, token)}}, indent=2)


def _room(url: str, token: str) -> dict[str, object]:
    headers = {"Authorization": f"Bearer {token}"}
    return {"type": "remote", "url": url, "enabled": True, "oauth": False, "timeout": 90_000, "headers": headers}


OPENCODE = Cli("opencode", "OpenCode", "opencode", _launch, _settings, "opencode.json", tried="1.19.5")
