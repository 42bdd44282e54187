import pytest
from mcp.server.mcpserver.exceptions import ToolError

from rooms.launchers.folder import Folder


@pytest.fixture
def folder(tmp_path):
    files = {
        "outside.txt": "key",
        "in/a.py": "key = 1\nx",
        "in/.env": "key",
        "in/.gitignore": "*.log",
        "in/b.log": "key",
    }
    (tmp_path / "in").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "in/link.txt").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "in/up").symlink_to(tmp_path)
    return Folder(tmp_path / "in")


def test_it_lists_reads_and_searches(folder):
    assert folder.list_folder().split() == [".gitignore", "a.py"]
    assert (folder.read_folder_file("./a.py", 2), folder.search_folder("KEY")) == ("2| x", "a.py:1| key = 1")


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", "up/outside.txt", ".env", "b.log", "{}/outside.txt"])
def test_nothing_leads_out_or_to_a_secret(folder, tmp_path, path):
    with pytest.raises(ToolError, match="has no file"):
        folder.read_folder_file(path.format(tmp_path))
