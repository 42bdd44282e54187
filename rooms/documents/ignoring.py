"""Decides which files are not attached: whatever git would ignore, and likely secrets."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import re2
from pathspec import GitIgnoreSpec

from meetingroom.lib.errors import Unreadable
from rooms.documents.document import DEEPEST_PATH

MOST_PATTERNS, MOST_CHARACTERS = 10_000, 200_000  # of all the .gitignore files together
SECRET = "It is likely to hold a secret."
_NEVER = {".git", ".git/", ".hg/", ".svn/", "__MACOSX/", ".DS_Store", "Thumbs.db"}
_SETTINGS = ("json", "toml", "yaml", "yml", "ini", "conf", "cfg", "properties", "xml")
_SECRETS = (
    *(".env", ".env[._-]*", "*.env", "*.env.local", "*.env.prod*", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars"),
    *(f"!.env[._-]*.{ending}" for ending in ("d.ts", "md", "schema")),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_*_sk", "ssh_host_*_key", "*.key", "*.ppk", "*.p8"),
    *("*.p12", "*.pfx", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "*.ovpn", ".ssh/", ".gnupg/"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials"),
    *(".aws/", "**/.azure/*token*", ".s3cfg", ".boto", "rclone.conf", ".vault-token", ".vault_pass*", ".*_history"),
    *(".kube/", "kubeconfig", "*.kubeconfig", "kubeconfig.y*ml", "**/.docker/config.json", ".dockercfg"),
    *(".dockerconfigjson", "**/.config/gcloud/", "**/.config/gh/hosts.yml", "**/.codex/auth.json"),
    *("*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json", ".terraformrc", "credentials.tfrc.json"),
    *(".secrets", "credentials.json", ".credentials.json", "**/.cargo/credentials*", "**/.gem/credentials"),
    *("client_secret*.json", "*service[_-]account*key*.json", "application_default_credentials.json"),
    *(f"{name}.{ending}" for name in ("secrets", "secrets.*", "*.secrets") for ending in _SETTINGS),
    *(f"secrets[_-]{stage}*.{ending}" for stage in ("prod", "stag", "dev", "local") for ending in _SETTINGS[:4]),
)
_PATTERN = re.compile(r"^[^#\r\n][^\r\n]*", re.MULTILINE)
_EXAMPLE = re.compile(r"[._-](?:example|sample|template|dist)(?:\.(?:json|toml|ya?ml|tfvars|env))?$")
_COPY = re.compile(r"(?:[~#]|\.(?:bak|backup|old|orig|save|sw[op]|tmp|txt|\d+)|[ -]copy| \(\d+\))$")


class Ignores:
    """Matches paths against nested .gitignore files. A folder ends in a slash, and the top one is the empty string."""

    def __init__(self) -> None:
        self._specs: dict[str, list[GitIgnoreSpec]] = {}
        self._verdicts: dict[str, bool] = {}
        self._patterns_left, self._characters_left = MOST_PATTERNS, MOST_CHARACTERS

    def add(self, folder: str, gitignore: str) -> None:
        """Adds a folder's .gitignore. Call it before asking about anything in that folder."""
        patterns = []
        for line in _PATTERN.finditer(gitignore):
            if not self._patterns_left or len(pattern := line[0][:500]) > self._characters_left:
                break
            self._patterns_left, self._characters_left = self._patterns_left - 1, self._characters_left - len(pattern)
            patterns.append(pattern)
        if patterns:
            self._specs[folder] = _last_first(patterns)

    def __contains__(self, path: str) -> bool:
        ruling: list[str] = []
        folder = ""
        for name in islice(re.finditer("[^/]+/?", path), DEEPEST_PATH + 1):
            if folder in self._specs:
                ruling.insert(0, folder)
            folder += name[0]
            if name[0] in _NEVER or (ruling and self._is_ruled_out(folder, ruling)):
                return True
        return False

    def _is_ruled_out(self, path: str, ruling: list[str]) -> bool:
        if path not in self._verdicts:
            specs = ((spec, folder) for folder in ruling for spec in self._specs[folder])
            verdicts = (spec.check_file(path.removeprefix(folder)).include for spec, folder in specs)
            self._verdicts[path] = next((each for each in verdicts if each is not None), False)
        return self._verdicts[path]


def spec_of(patterns: list[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(_valid(patterns), backend="re2")  # the usual engine can be made to hang


def folder_ruled_by(path: str) -> str | None:
    return path.removesuffix(".gitignore") if path.rpartition("/")[2] == ".gitignore" else None


def is_named_as_a_secret(path: str) -> bool:
    """Checks whether a path names a file of secrets, or a backup of one."""
    folder, slash, name = path.lower().rpartition("/")
    if _EXAMPLE.search(name):
        name = "example"  # only its folder can make it one
    original = _COPY.sub("", _COPY.sub("", name)).removeprefix("#")
    return any(_names_of_secrets().match_file(folder + slash + each) for each in {name, original})


def refuse_a_secrets_name(path: str) -> None:
    if is_named_as_a_secret(path):
        raise Unreadable(SECRET)


def _last_first(patterns: list[str]) -> list[GitIgnoreSpec]:
    """Compiles patterns into specs, the last first. There are several, since RE2 compiles only so much at once."""
    specs = []
    for piece in (patterns[start : start + 500] for start in range(0, len(patterns), 500)):
        try:
            specs.append(spec_of(piece))
        except re2.error:
            half = len(piece) // 2
            specs += [*_last_first(piece[:half])[::-1], *_last_first(piece[half:])[::-1]] if half else []
    return specs[::-1]


def _valid(lines: list[str]) -> Iterator[str]:
    """Yields the patterns that compile. Git also passes over the others."""
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line[:500]], backend="simple")
            yield line[:500]


@cache
def _names_of_secrets() -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(_SECRETS)
