import json
import re
import time
from textwrap import indent

import pytest

from meetingroom.lib.errors import Unreadable
from rooms.documents import masking
from rooms.documents import work_limit as allowance
from rooms.documents.masking import Finding, mask
from rooms.models import Session
from tests.rooms.documents.test_reading import read
from tests.rooms.files.keys import keys, plain_key, private_key
from tests.rooms.files.samples import DIFF, git, pdf, word, write, zipped
from tests.rooms.files.test_attaching import upload
from tests.waiting import eventually

KEYS = keys()
TOKEN = KEYS["github"][1]
SETTINGS = "".join(f"SETTING_{number}=private{number}\n\n" for number in range(20))


def history(folder, *states):
    git(folder, "init")
    for files in states:
        git(folder, "rm", "-r", "--ignore-unmatch", ".")
        write(folder, files)
        git(folder, "add", ".")
        git(folder, "commit", "-m", "Change")


def test_secret_files_are_known_by_name_and_their_examples_are_kept():
    secret = """terraform.tfstate.backup prod.tfvars.json .env-production .env_local .env~ .kube/config .env.txt
        home/.docker/config.json secrets.prod.yaml secrets-prod.yml app.secrets.json #.env# .env.swp id_rsa.bak
        prod.env.old .ENV.Local .aws/config.example api-dist.key .config/gcloud/a.db .bash_history""".split()  # noqa: SIM905
    plain = """.env.example .env-sample .env.local.example secrets.example.yaml prod.tfvars.example secrets.py
        docker/config.json environment.py id_rsa.pub detect-secrets.yml main.tf .envoy.yaml""".split()  # noqa: SIM905

    kept, left_out = read({"a.zip": zipped(dict.fromkeys(secret + plain, "x"))})

    assert (sorted(kept), sorted(left_out)) == (sorted(plain), sorted(secret))


@pytest.mark.parametrize("name", KEYS)
def test_a_key_is_masked_in_its_line_and_named_by_its_kind(name):
    around, key, kind = KEYS[name]

    text, findings = mask(f"Größe\n{around.format(key)}\nend")

    assert (text.split("\n")[::2], key[:10] in text, key[-8:] in text) == (["Größe", "end"], False, False)
    assert text.split("\n")[1].endswith("]" + around.format("\0").partition("\0")[2])
    assert (findings[-1].line, kind in findings[-1].kind) == (2, True)


NAMED = [
    "<password>{}</password>",
    '<db:apiKey type="live">\n  <![CDATA[{}]]>\n</db:apiKey>',
    '<add key="ApiToken" value="{}"/>',
    "<key>Password</key>\n<string>{}</string>",
    "- name: DB_PASSWORD\n  value: {}",
    '+  - name: "API_TOKEN"\r\n+    value: "{}"',
    "   - name: DB_PASSWORD\n-    value: old\n+    value: {}",
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "ENV API_TOKEN {}",
    "CREATE USER app WITH PASSWORD '{}';",
    "create user app identified by '{}';",
    "tool --password {}",
    "tool --auth --api-key '{}' run",
    "mysql -u root -p{} db",
    "mysqldump -u root \\\n  -p'{}' db",
    "docker login -u app -p {}",
    "redis-cli -a {} ping",
    "machine shop.test login app password {}",
    "The password is {}",
    "The password is {}.",
    "The API key for the staging server is: **{}**",
]


@pytest.mark.parametrize("around", NAMED)
def test_a_key_with_no_shape_is_known_by_the_words_around_it(around):
    for key in map(plain_key, range(20)):
        text = read({"a.txt": around.format(key).encode()})[0]["a.txt"].text

        assert text.replace("secret]", "password]") == around.format("[masked: password]").replace("\r", "")
        assert mask(text) == (text, [])


@pytest.mark.parametrize(
    "piece",
    ["mysql ", "mongo -p ", "<key ", "<key>", "key is ", "password of a ", "key\n-", "--key", "set -x ", "key "],
)
def test_the_words_around_a_key_are_cheap_to_repeat(piece):
    mask(TOKEN)
    began = time.thread_time()

    mask(piece * (200_000 // len(piece)))

    assert time.thread_time() - began < 1


def test_code_about_keys_is_left_as_it_is():
    code = """\
API_KEY = os.environ["OPENAI_API_KEY"]
password = form.cleaned_data.password1
connect(password=password1)
oauth2_adapter_class = OpenIDConnectOAuth2Adapter
token = base64.urlsafe_b64encode(data)
DATABASE_URL=postgres://app:${DB_PASSWORD}@db/shop or postgres://user:password@host
api_key: "your-api-key-goes-here-123"
commit = "3e2d800c1f5a4b6d7e8f90a1b2c3d4e5f6a7b8c9"
The password is base64-encoded, and the key is HTTP_X_FORWARDED_PROTO. Tests passed 3e2d800c1f5a4b6d7e8f90a1b2c3
<password>${env.DB_PASSWORD}</password> <key>CFBundleShortVersionString</key>
- name: DB_PASSWORD
  valueFrom: {secretKeyRef: {name: postgres16-login}}
mysql -u root -p inventory2024 && docker run --name mysql -p3306:3306 && tool --password "$DB_PASSWORD"
tool --password-file passwords2024 --token TOKEN_GOES_HERE
HEAD = "-----BEGIN RSA PRIVATE KEY-----"
run(everything)
TAIL = "-----END RSA PRIVATE KEY-----"
"""
    assert mask(code) == (code, [])


@pytest.mark.parametrize(
    "save", [str, json.dumps, lambda key: indent(key, "+    "), lambda key: key.replace("\n", "\r\n")]
)
def test_a_private_key_within_a_text_is_masked_to_its_last_line(save):
    key = private_key()
    before = f"key =\n{save(key)}\nreturn key"

    text, findings = mask(before)

    assert [line for line in key.splitlines()[1:-1] if line[-8:] in text] == []
    assert [line[0] for line in text.split("\n") if line[:2] == "+ "] == [
        line[0] for line in before.split("\n") if line[:2] == "+ "
    ]
    assert (text.count("\n"), text.endswith("\nreturn key")) == (before.count("\n"), True)
    assert [each.kind for each in findings] == ["private key"]


def test_a_key_is_found_wherever_a_long_text_is_cut():
    for before in range(masking.STRETCH - 45, masking.STRETCH + 5, 7):
        assert mask("\n" * before + TOKEN) == (
            "\n" * before + "[masked: github-pat]",
            [Finding("github-pat", before + 1)],
        )


def test_a_text_that_costs_too_much_to_check_is_not_let_through(monkeypatch):
    monkeypatch.setattr(allowance, "SPARE_SECONDS", -1)

    with pytest.raises(Unreadable, match="cannot be checked"):
        mask(TOKEN)


def test_keys_in_documents_are_masked_though_the_page_wraps_them():
    key = KEYS["openai"][1]
    kept, _ = read({"a.pdf": pdf("One", f"Use {key} here.\nEnd"), "b.docx": word("Plan", f"Use {key}", ["a", TOKEN])})

    for document in kept.values():
        assert [at for at in range(0, len(key) - 8, 4) if key[at : at + 8] in document.text] == []
    assert (kept["a.pdf"].pages, kept["a.pdf"].text.endswith("] here.\nEnd")) == ((1, 2), True)
    assert ("(p. 2)" in kept["a.pdf"].remark, TOKEN in kept["b.docx"].text) == (True, False)


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda diff: diff.replace("\n", "\r\n"),
        lambda diff: f"Have a look:\n\n```diff\n{diff}```\n",
        lambda diff: indent(diff, "> ", bool),
        lambda diff: indent(diff, "2026-01-01T10:00:00Z ", bool),
    ],
    ids=["plain", "crlf", "fenced", "quoted", "logged"],
)
@pytest.mark.parametrize(
    "command",
    [
        "show",
        "show --oneline --color=always",
        "show --word-diff",
        "show --color-words",
        "show -R --no-prefix",
        "diff --stat -p HEAD~",
        "log -p --graph",
        "format-patch --root --stdout",
    ],
)
def test_changes_to_a_secret_file_are_left_out_of_any_text(tmp_path, command, save):
    changed = SETTINGS.replace("private9", "private-new")
    history(
        tmp_path,
        {".env": SETTINGS, "my app/.env": "A=private\n", "z.py": "a = 1\n"},
        {".env.example": changed, "my app/.env": "A=private2\n", "z.py": "a = 2\n"},
    )
    saved = save(git(tmp_path, *command.split()).decode())

    document = read({"notes.txt": saved.encode()})[0]["notes.txt"]

    assert ("private" in saved, "private" in document.text) == (True, False)
    assert ("a = " in document.text, document.text.count("\n")) == (True, saved.count("\n") - 1)
    assert ".env" in document.remark


@pytest.mark.parametrize("counts", ["@@ -1 +1 @@", "@@ -1,90 +1,90 @@", "@@@ -1,2 -1,2 +1,2 @@@", "@@"])
def test_a_secret_file_is_left_out_of_a_torn_diff_that_was_pasted(counts):
    pasted = f"See:\n--- .env\n+++ .env\n{counts}\n-A=private\n+A=private\n+B=private\n{DIFF}"

    assert mask(pasted) == (
        f"See:\n--- .env\n+++ .env\n(left out: likely a secret)\n\n\n\n{DIFF}",
        [Finding("changes to .env", 4)],
    )


def test_a_copy_of_a_secret_file_and_a_binary_one_are_left_out_of_a_diff(tmp_path):
    history(
        tmp_path, {".env": SETTINGS}, {".env": SETTINGS, "sample": f"{SETTINGS}B=1\n", "a.p12": b"\0key", "z.py": "z\n"}
    )
    saved = git(tmp_path, "diff", "--stat", "-p", "--binary", "-C", "-C", "HEAD~")

    diff = read({"a.txt": saved})[0]["a.txt"]

    assert (b"copy from .env" in saved, "private" in diff.text, "literal" in diff.text) == (True, False, False)
    assert [part.change for part in diff.parts] == ["binary", "withheld", "added"]


def test_a_private_key_is_masked_on_both_sides_and_where_a_hunk_has_only_its_end(tmp_path):
    old, new, same = private_key(), private_key(), private_key()
    history(
        tmp_path, {"a.py": f"#\n{old}", "b.py": f"#\n{same}b = 1\n"}, {"a.py": f"#\n{new}", "b.py": f"#\n{same}b = 2\n"}
    )

    diff = read({"a.diff": git(tmp_path, "diff", "HEAD~")})[0]["a.diff"]

    assert [line for line in (old + new + same).splitlines() if "-" not in line and line[-8:] in diff.text] == []
    assert ([part.change for part in diff.parts], "+b = 2" in diff.text) == (["modified"] * 2, True)


def test_reviewers_hear_of_a_masked_key_and_the_diff_counts_as_read(api, provider, engine, pages_of):
    old = keys(2)["stripe"][1]
    diff = DIFF.replace("check_owner(order)", f'pay("{old}")').replace("RETRIES = -1", f'HUB = "{TOKEN}"')
    told = "Masked: stripe-access-token at app/pay.py:11 (removed), github-pat at app/limits.py:1 (added)."
    provider.script = lambda call: "AGREED"

    session = api.start(scenario="code-review", files=[{"name": "a.diff", "text": diff}])
    finished = api.until(session, "finished")

    assert session["left_out"] == [{"name": "secrets in a.diff", "reason": told}]
    assert finished["verdict"] == "approve"
    assert not any(key in call.prompt for call in provider.calls for key in (old, TOKEN))
    assert all(each in provider.calls[0].prompt for each in (told, '1| +HUB = "[masked: github-pat]"'))
    assert told in pages_of("mel").get(f"/rooms/{session['room']}/files/").text


@pytest.mark.parametrize("name", ["a.txt", "a.diff"])
@pytest.mark.parametrize("command", ["show", "diff --stat -p HEAD~"])
def test_withheld_changes_are_listed_and_a_review_counts_them_once(api, provider, engine, tmp_path, command, name):
    before = {".env": "A=private\n", "web/.npmrc": "private\n", "z.py": "a = 1\n"}
    history(tmp_path, before, {path: f"{text}b = 2\n" for path, text in before.items()})
    provider.script = lambda call: "AGREED"

    staged = upload(api, "/attachments", {name: git(tmp_path, *command.split())}).json()
    session = api.run("code-review", attachments=[staged["id"]])

    (listed,) = session["left_out"]
    assert (staged["left_out"], listed["name"]) == ([listed], f"secrets in {name}")
    assert re.fullmatch(r"Masked: changes to .env at line \d+, changes to web/.npmrc at line \d+.", listed["reason"])
    assert [each["path"] for each in Session.objects.get().subjects] == [name]
    assert (session["verdict"] == "approve", "counts as read" in provider.calls[0].prompt) == (False, False)


@pytest.mark.long
@pytest.mark.embedded
def test_a_server_compiles_the_rules_before_anyone_needs_them(installed):
    cache = installed.folder / "rules"

    installed.serve(env={"KF_RULE_CACHE_DIR": str(cache)})

    eventually(lambda: list(cache.glob("*.vscdb")), 90)


def test_an_upload_says_what_was_masked_and_stores_none_of_it(api):
    staged = upload(api, "/attachments", {"a.zip": zipped({"src/a.py": f"\nHUB = '{TOKEN}'"})}).json()
    session = api.start(attachments=[staged["id"]])

    assert staged["files"][0]["remark"] == "Masked: github-pat at line 2."
    assert session["left_out"] == [{"name": "secrets in src/a.py", "reason": "Masked: github-pat at line 2."}]
    assert api.ok("GET", f"/files/{staged['files'][0]['id']}")["text"] == "\nHUB = '[masked: github-pat]'"


@pytest.mark.embedded
def test_the_terminal_says_what_was_masked(installed, provider):
    write(installed.folder, {"a.py": f"HUB = '{TOKEN}'"})

    done = installed.run("run", "single", "Why?", "--file", "a.py", "--model", "lab:alpha")

    assert (done.stderr.count("a.py: Masked: github-pat at line 1."), TOKEN in provider.calls[0].prompt) == (1, False)


@pytest.mark.parametrize(
    "heading", ["diff --git " + "://" * 900 + " " * 900, "Binary files " + " and " * 900, f"@@ -{'9' * 5000} +1 @@"]
)
def test_a_heading_that_would_stall_the_parser_makes_a_diff_malformed(heading):
    kept, _ = read({"a.diff": f"{DIFF}{heading}\n".encode()})

    assert "One of its headings cannot be read" in kept["a.diff"].remark
