"""The kinds of forge, and the addresses of their pull requests."""

from urllib.parse import urlsplit

from artifacts.forges.forge import Forge
from artifacts.forges.gitea import Gitea
from artifacts.forges.github import GitHub
from artifacts.forges.gitlab import GitLab

KINDS: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


def pull_at(address: str, kind: str, base_url: str) -> tuple[str, int] | None:
    """Returns the repository and the number, if the address is that of a pull request on this forge."""
    try:
        given, home = urlsplit(address.strip()), urlsplit(base_url.rstrip("/"))
    except ValueError:
        return None
    if (given.scheme, given.netloc.lower()) != (home.scheme, home.netloc.lower()) or not given.path.startswith(
        home.path
    ):
        return None
    found = KINDS[kind].PULL_PATH.match(given.path, len(home.path))
    if not found or {".", ".."} & {*found["repository"].split("/")}:
        return None
    return found["repository"], int(found["number"])


def looks_like_a_pull(address: str) -> bool:
    is_an_address = address.startswith(("http://", "https://")) and len(address.split()) == 1
    return is_an_address and any(kind.PULL_PATH.search(address) for kind in KINDS.values())
