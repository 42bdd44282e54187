import stat
import struct
import tracemalloc
from zipfile import ZipInfo

import pytest

from meetingroom.lib.sizes import MB
from rooms.documents.convert import html_as_text
from rooms.documents.diffs import rows_of
from rooms.documents.document import Upload
from rooms.documents.reading import Reader
from tests.rooms.files.samples import DIFF, PRIVATE_KEY, git, pdf, word, write, zipped

TEXT = "Größe = 1\nprint(Größe)  # für später"


def read(files):
    entries = list(Reader().read([Upload(name, data) for name, data in files.items()]))
    return {e.path: e.document for e in entries if e.document}, {e.path: e.problem for e in entries if e.problem}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_the_same_however_it_was_saved(encoding, ending):
    kept, _ = read({"a.py": f"{TEXT}\n".replace("\n", ending).encode(encoding)})

    assert (kept["a.py"].text, kept["a.py"].remark) == (TEXT, "")


def test_a_guessed_encoding_is_named():
    assert "It is not UTF-8" in read({"a.py": TEXT.encode("cp1252")})[0]["a.py"].remark


def test_documents_keep_their_pages_headings_and_tables():
    kept, _ = read({"a.pdf": pdf("One\nTwo", "", "Three"), "b.docx": word("Plan", "Ship snake_case.", ["Owner", "Q3"])})

    assert (kept["a.pdf"].text, kept["a.pdf"].pages) == ("One\nTwo\n\nThree", (1, 3, 4))
    assert "beginning with p. 2" in kept["a.pdf"].remark
    assert all(part in kept["b.docx"].text for part in ("# Plan", "\nShip snake_case.\n", "| Owner | Q3 |"))


def test_what_cannot_be_read_is_left_out_by_name_and_the_rest_is_kept():
    bad = {
        "logo.png": (b"\x89PNG\0\0", "not text"),
        "empty.txt": (b" \n", "empty"),
        "huge.txt": (b"a" * (25 * MB + 1), "larger than 25 MB"),
        "locked.pdf": (pdf("Secret", password="x"), "encrypted"),
        "scan.pdf": (pdf(""), "no text"),
        "torn.pdf": (pdf("Text")[:200], "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(100), "encrypted"),
        "torn.zip": (zipped({"a": "b"})[:30], "damaged"),
        ".env": (b"KEY=1", "secret"),
        "notes.txt": (PRIVATE_KEY.encode(), "secret"),
    }
    kept, left_out = read({"fine.md": b"Fine.", **{name: data for name, (data, _) in bad.items()}})

    assert list(kept) == ["fine.md"]
    assert [name for name, (_, cause) in bad.items() if cause not in left_out[name]] == []


def test_an_archive_cannot_reach_outside_or_fill_the_memory():
    link = ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = ["../up.txt", "/root.txt", "C:\\drive.txt", "a\\..\\..\\back.txt"]
    honest = zipped({"ok.py": "pass", link: "target", "bomb.txt": b"a" * 30 * MB, **dict.fromkeys(outside, "x")})
    lying = zipped({"liar.txt": b"a" * 30 * MB}).replace(struct.pack("<I", 30 * MB), struct.pack("<I", 100))

    tracemalloc.start()
    kept, left_out = read({"a.zip": honest, "b.zip": lying})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (list(kept), peak < 20 * MB) == (["ok.py"], True)
    assert sum("leads outside" in reason for reason in left_out.values()) == len(outside)
    assert [left_out[name] for name in ("link", "bomb.txt", "liar.txt")] == [
        "It is a link.",
        "It is larger than 25 MB.",
        "It is damaged.",
    ]


def test_an_archive_keeps_what_git_would_but_for_secrets(tmp_path):
    files = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n!build/in.py\r\n/top.txt\r\n[\r\ndocs/**/*.tmp\r\n",
        "src/.gitignore": "gen*\n!debug.log\n",
        **dict.fromkeys(["a.log", "keep.log", "build/in.py", "top.txt", "src/top.txt", "src/gen.py", "gen.py"], "x"),
        **dict.fromkeys(["src/debug.log", "docs/a/b.tmp", "src/build", ".env.example", "src/.env", "id_rsa"], "x"),
    }
    write(tmp_path, files)
    git(tmp_path, "init")
    gits = git(tmp_path, "ls-files", "--others", "--exclude-standard").decode().split()

    kept, left_out = read({"repo.zip": zipped({**files, ".git/config": "x"})})

    assert (sorted([*kept, *left_out]), sorted(left_out)) == (sorted(gits), ["id_rsa", "src/.env"])


@pytest.mark.parametrize(
    ("command", "save"),
    [
        (("show", "--format="), bytes),
        (("show", "--color=always"), bytes),
        (("show", "--no-prefix", "-U0"), bytes),
        (("-c", "diff.mnemonicPrefix=true", "diff", "--cached", "HEAD~"), bytes),
        (("format-patch", "-1", "--stdout"), bytes),
        (("show",), lambda data: data.decode().replace("\r\n", "\n").replace("\n", "\r\n").encode("utf-16")),
    ],
)
def test_each_line_of_a_diff_is_known_by_its_file_and_number(tmp_path, command, save):
    body = "".join(f"line {number}\n" for number in range(1, 40))
    before = {"old name.py": body, "gone.txt": "bye\n", "dos.txt": "a\r\nb\r\n", "end.txt": "a", "img.png": b"\0a"}
    after = {
        "new name.py": body.replace("line 20\n", "-- twenty\n++ more\n"),
        "dos.txt": "a\r\nc\r\n",
        "end.txt": "a\nb",
        "img.png": b"\0b",
        'größe "x".py': "new\x0cpage\n",
    }
    git(tmp_path, "init")
    for files in (before, after):
        git(tmp_path, "rm", "-r", "--ignore-unmatch", ".")
        write(tmp_path, files)
        git(tmp_path, "add", ".")
        git(tmp_path, "commit", "-m", "Change")

    diff = read({"stdin": save(git(tmp_path, *command))})[0]["stdin"]

    assert {part.path: (part.change, part.old_path) for part in diff.parts} == {
        "new name.py": ("renamed", "old name.py"),
        "gone.txt": ("removed", ""),
        "dos.txt": ("modified", ""),
        "end.txt": ("modified", ""),
        "img.png": ("binary", ""),
        'größe "x".py': ("added", ""),
    }
    rows = [(part.path, row) for part in diff.parts for row in rows_of(part, diff.text.split("\n")) if row.new]
    assert len(rows) >= 6
    for path, row in rows:
        assert row.text[1:] == after[path].replace("\r", "").split("\n")[row.new - 1]


def test_a_secret_in_a_diff_is_withheld_and_a_torn_diff_is_kept_as_text():
    secret = DIFF.replace("app/limits.py", ".env")
    kept, _ = read({"a.diff": secret.encode(), "b.diff": DIFF[:-20].encode()})

    assert ("RETRIES" in kept["a.diff"].text, "DELETE" in kept["a.diff"].text) == (False, True)
    assert (kept["b.diff"].kind, "not a well-formed diff" in kept["b.diff"].remark) == ("text", True)


def test_a_very_long_gitignore_holds_to_its_last_line_and_a_very_deep_path_is_named():
    rules = "\n".join(["*.log", *(f"*a*b{number}*/**/c*" for number in range(3000)), "!keep.log"])
    deep = "a/" * 41 + "x"

    kept, left_out = read({"a.zip": zipped({".gitignore": rules, "a.log": "x", "keep.log": "x", deep: "x"})})

    assert (sorted(kept), left_out) == ([".gitignore", "keep.log"], {deep: "It is more than 40 folders deep."})


def test_html_that_is_too_deep_for_markdown_is_kept_as_plain_text():
    assert html_as_text("<div>" * 2000 + "<script>no</script><p>One</p><p>Two</p>") == "One\nTwo"
