import pytest

from rooms.launchers.clis.cli import Servers
from rooms.launchers.clis.codex import CODEX


@pytest.mark.parametrize(
    ("config", "passed_on"),
    [
        ('cli_auth_credentials_store = "keyring"\nmodel = "own"', ['cli_auth_credentials_store="keyring"']),
        ('model = "own"', []),
        ("not = toml", []),
    ],
)
def test_of_the_members_configuration_codex_gets_only_where_the_login_is(tmp_path, monkeypatch, config, passed_on):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text(config)
    arguments = CODEX.launch(Servers("http://127.0.0.1/mcp"), "token").arguments

    assert [each for each in arguments if each.startswith(("cli_auth", "model"))] == passed_on
