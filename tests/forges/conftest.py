import pytest

from tests.forges.changes import BASE, FIRST
from tests.forges.gitea import Repository, running_gitea


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as running:
        yield running


@pytest.fixture
def shop(gitea, tmp_path):
    repository = Repository(gitea, tmp_path / "shop", BASE)
    repository.push(FIRST)
    return repository
