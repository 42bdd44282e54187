import pytest

from tests.installation import PASSWORD


def test_commands_that_start_together_prepare_one_home(fresh):
    commands = [fresh.spawn("user", "add", name) for name in ("a", "b", "c")]

    assert [command.wait(120) for command in commands] == [0, 0, 0]
    assert (fresh.home / "secret.key").stat().st_mode & 0o077 == 0


def test_a_key_is_stored_encrypted_and_a_token_hashed(installed, provider):
    add = ("provider", "add", "keyed", "--base-url", provider.url, "--api-key-env", "LAB_KEY")
    further = ("--header", "X-Team=TEAM", "--max-output-tokens", "900")
    installed.run(*add, *further, env={"LAB_KEY": "sk-very-secret", "TEAM": "sk-very-secret-too"})
    installed.run("run", "debate", "Why?", "--model", "keyed:alpha", "--rounds", "1", "--effort", "low")

    assert provider.calls[0].headers["Authorization"] == "Bearer sk-very-secret"
    assert provider.calls[0].headers["X-Team"] == "sk-very-secret-too"
    assert (provider.calls[0].limit, provider.calls[0].body["reasoning_effort"]) == (900, "low")
    on_disk = b"".join(path.read_bytes() for path in installed.home.iterdir())
    assert not any(secret.encode() in on_disk for secret in ("sk-very-secret", installed.tokens["ada"], PASSWORD))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("provider add lab --base-url http://127.0.0.1:1", "Use --replace"),
        ("provider add x --base-url localhost:8080", "Give an http:// or https:// address"),
        ("provider add x --base-url http://127.0.0.1:1 --api-key-env sk-abc", "not the key"),
        ("provider add x --base-url http://127.0.0.1:1 --header X-Team=wrkspc_1", "not its value"),
        ("provider add x --base-url http://127.0.0.1:1 --header X-Team", "NAME=VARIABLE"),
        ("provider check nowhere", "Unknown provider"),
        ("provider check lab --model alpah", "Unknown model"),
        ("user add ADA", "That name is taken"),
        ("user add new --password-stdin", "too short"),
        ("token create nobody", "Choose from: ada, mel"),
    ],
)
def test_bad_input_exits_with_2(installed, arguments, message):
    assert message in installed.run(*arguments.split(), stdin="short\n", status=2).stderr


def test_no_migration_is_missing(installed):
    assert "No changes" in installed.run("manage", "makemigrations", "--check", "--dry-run").stdout


def test_a_wrong_address_is_noticed_on_adding_and_can_be_removed(installed, provider):
    assert "/v1" in installed.run("provider", "add", "wrong", "--base-url", provider.root).stderr
    assert "wrong did not list" in installed.run("provider", "list").stderr
    installed.run("provider", "remove", "wrong")
    listed = installed.run("provider", "list")

    assert (listed.stdout.split(), listed.stderr) == (["lab:alpha", "lab:beta", "lab:gamma"], "")
