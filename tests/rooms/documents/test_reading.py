import stat
import struct
import tracemalloc
from zipfile import ZipInfo

import pytest

from meetingroom.lib.sizes import MB
from rooms.documents.converters.markup import as_markdown
from rooms.documents.diffs import rows_of
from tests.rooms.files.samples import DIFF, PRIVATE_KEY, git, pdf, read, read_one, word, write, zipped

TEXT = "Größe = 1\nprint(Größe)  # für später"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_the_same_however_it_was_saved(encoding, ending):
    kept, _ = read({"a.py": f"{TEXT}\n".replace("\n", ending).encode(encoding)})

    assert (kept["a.py"].text, kept["a.py"].remark) == (
        TEXT,
        "It is not UTF-8, and was read as UTF-16." * (encoding == "utf-16"),
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "A seat costs £40."),
        ("cp1252", "Señor"),
        ("cp1252", "Garçon;Prix\nLa fenêtre est fermée;4,50 €"),
        ("cp1252", "Größe: 5 m², „gut“"),
        ("cp1252", "It’s 20 °C – “warm”"),
        ("cp1252", "The first lines have no accent.\n" * 9000 + "Voilà, un café."),
        ("cp1251", "Отчёт за март готов."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy."),
        ("cp932", "会議は三月に行います。"),
        ("gbk", "会议将在三月举行。"),
    ],
    ids=range(10),
)
def test_another_encoding_is_read_and_named(encoding, text):
    document = read_one("a.txt", text.encode(encoding))

    assert (document.text, document.remark.startswith("It is not UTF-8, and was read as ")) == (text, True)


def test_one_file_in_another_encoding_garbles_no_other_in_a_diff():
    def change(name, old, new):
        return b"--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-%s\n+%s\n" % (name, name, old, new)

    old, russian = "Señor García paga £40", "Отчёт за март готов"
    diff = read_one(
        "a.diff",
        change(b"a", b"x", "予定 für".encode())
        + change(b"b", old.encode("latin-1"), old.encode())
        + change(b"c", b"x", russian.encode("cp1251")),
    )

    assert [line[1:] for line in diff.text.split("\n") if not line.isascii()] == ["予定 für", old, old, russian]
    assert "Windows-1251" in diff.remark


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("予定表.txt", "予定表.txt".encode()),
        ("résumé.txt", "re\u0301sume\u0301.txt".encode()),
        ("Größe.txt", "Größe.txt".encode("cp850")),
        ("Año 2026/señor.txt", "Año 2026\\señor.txt".encode("cp437")),
        ("Отчёт.txt", "Отчёт.txt".encode("cp866")),
        ("予定表.txt", "予定表.txt".encode("cp932")),  # one of its bytes is a backslash
        ("会议记录.txt", "会议记录.txt".encode("gbk")),
    ],
)
def test_a_name_in_an_archive_is_as_its_maker_saw_it(name, written):
    archive = zipped({"x" * len(written): "Text"}).replace(b"x" * len(written), written)

    assert list(read({"a.zip": archive})[0]) == [name]


@pytest.mark.parametrize("option", ["--no-prefix", "--submodule=log", "--submodule=diff", "--submodule=short"])
def test_a_diff_keeps_a_folder_named_a_and_a_submodule(tmp_path, option):
    write(tmp_path, {"a/kept": "1", "a/moved": "Same.\n", "my lib/x": "1"})
    for change in ({"a/kept": "2", "a/new": "3", "my lib/x": "2"}, None):
        for folder in (tmp_path / "my lib", tmp_path):
            git(folder, "init")
            git(folder, "add", ".")
            git(folder, "commit", "-m", "Change")
        if change:
            write(tmp_path, change | {"b/moved": "Same.\n"})
            (tmp_path / "a/moved").unlink()

    whole, alone = (read_one("stdin", git(tmp_path, "show", "--format=", option, "--", at)) for at in (".", "my lib"))

    assert [part.path for part in whole.parts if part.path != "my lib/x"] == ["a/kept", "a/new", "b/moved", "my lib"]
    assert (alone.kind, alone.parts[0].path) == ("diff", "my lib")


def test_documents_keep_their_pages_headings_and_tables():
    kept, _ = read({"a.pdf": pdf("One\nTwo", "", "Three"), "b.docx": word("Plan", "Ship snake_case.", ["Owner", "Q3"])})

    assert (kept["a.pdf"].text, kept["a.pdf"].pages) == ("One\nTwo\n\nThree", (1, 3, 4))
    assert all(part in kept["b.docx"].text for part in ("# Plan", "\nShip snake_case.\n", "| Owner | Q3 |"))


def test_what_cannot_be_read_is_left_out_by_name_and_the_rest_is_kept():
    bad = {
        "logo.png": (b"\x89PNG\r\n\0\0", "damaged"),
        "logo.bmp": (b"BM\0\0", "not text"),
        "empty.txt": (b" \n", "empty"),
        "huge.txt": (b"a" * (25 * MB + 1), "larger than 25 MB"),
        "locked.pdf": (pdf("Secret", password="x"), "encrypted"),
        "blank.pdf": (pdf(""), "empty"),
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
    assert as_markdown("<div>" * 2000 + "<script>no</script><p>One</p><p>Two</p>") == "One\nTwo"
