"""Reviews on GitHub and GitLab, which scripted servers stand in for."""

import hmac
import json
import re
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest
import yaml
from django.test import Client

from artifacts.forges import actions
from artifacts.forges.api import ForgeError
from artifacts.forges.kinds import KINDS
from artifacts.forges.posting import Overtaken, post
from artifacts.forges.report import Report
from artifacts.forges.visit import Visit
from artifacts.models import Forge, PullRequest
from rooms.types.reviews import Finding, ReviewSoFar
from tests.forges.changes import saying
from tests.forges.scripted import TOKEN, Answer, GitHub, GitLab
from tests.needs import missing
from tests.rooms.files.samples import DIFF
from tests.waiting import eventually

LINE = """db.execute(f"DELETE FROM orders WHERE id = {order.id}")"""
FIX = """db.execute("DELETE FROM orders WHERE id = ?", [order.id])"""
FINDINGS = [
    Finding(number=1, title="Injection", path="app/pay.py", line=12, quote=LINE, fix=f"```python\n{FIX}\n```"),
    Finding(number=2, title="No check", path="app/pay.py", line=11, quote="check_owner(order)"),
    Finding(number=3, title="Negative", path="app/pay.py", line=13, quote="return amount"),
    Finding(number=4, title="Far away", path="app/pay.py", line=90, quote="close()"),
]
REVIEW = f"OBJECTION: [blocker] app/pay.py:12 `{LINE}` is open to injection.\nNOT AGREED"


@pytest.fixture(params=[GitHub, GitLab])
def scripted(request):
    with closing(request.param()) as forge:
        yield forge


def visit(scripted, token=TOKEN):
    forge = KINDS[scripted.KIND]("work", scripted.url, token)
    return Visit(forge, forge.pull("acme/shop", 7))


def post_findings(scripted, findings=FINDINGS, **more):
    """As a run does: it finishes what an earlier one at this commit began."""
    seen = visit(scripted)
    new = Report(is_approved=not findings, so_far=ReviewSoFar(last=4, findings=findings), **seen.facts, **more)
    report = seen.conversation.report if seen.is_reviewed else new
    post(seen.forge, seen.pull, report, seen.diff.change, after=seen.conversation.report)


def play_two_pushes(scripted):
    for number in range(3):
        scripted.say(f"Chatter {number}", "stranger")
    post_findings(scripted)
    first, second, _ = (each["id"] for each in scripted.lines)
    scripted.say("overrule", "stranger", first)
    scripted.say("Overruled: it is checked upstream.", "writer", second)
    scripted.head, scripted.is_large = "d" * 40, True
    continued = visit(scripted).review().so_far.findings
    post_findings(scripted, continued[1:], closed={1: "fixed"})
    return continued


def test_findings_sit_on_their_lines_and_their_threads_are_closed(scripted):
    continued = play_two_pushes(scripted)
    opened, answers = scripted.lines[:3], scripted.lines[3:]

    assert [each["place"] for each in opened] == [("app/pay.py", 12), ("app/pay.py", -11), ("app/pay.py", 13)]
    assert re.search(rf"```suggestion\S*\n    {re.escape(FIX)}\n```", opened[0]["body"])
    assert [(each.overruled_by, len(each.replies)) for each in continued] == [("", 1), ("writer", 0), ("", 0), ("", 0)]
    assert [each["body"].partition("\n")[2] for each in answers] == [
        "**O1**: Fixed.",
        "**O2**: Overruled by writer: it is checked upstream.",
    ]
    assert scripted.resolved == {each["id"] for each in opened[:2]} == {each["thread"] for each in answers}
    assert (scripted.reviews, len(scripted.summaries), "Far away" in scripted.summaries[0]) == (1, 1, True)


@pytest.mark.parametrize("was_carried_out", [False, True])
@pytest.mark.parametrize(
    "write", ["POST.*(comments|/notes)$", "POST.*(reviews|draft_notes)$", "POST.*(reviews|publish)$", "POST.*statuses"]
)
def test_a_run_that_dies_at_any_write_is_finished_by_the_next(scripted, write, was_carried_out):
    scripted.faults = [(write, None if was_carried_out else Answer(500))]
    with pytest.raises(ForgeError):
        post_findings(scripted)
    for _ in range(2):
        post_findings(scripted)

    assert (len(scripted.summaries), len(scripted.lines), scripted.reviews, scripted.statuses[-1]) == (
        1,
        3,
        1,
        "failure",
    )


def test_a_rate_limit_is_waited_out_and_a_long_one_is_told(scripted):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) - 1}
    scripted.faults = [
        ("GET", Answer(403, {}, spent)),
        ("POST.*(comments|/notes)$", Answer(429, {}, {"Retry-After": 0})),
    ]
    post_findings(scripted)
    scripted.faults = [("GET", Answer(429, {"message": "Slow down"}, {"Retry-After": 3600}))]

    assert len(scripted.summaries) == 1
    with pytest.raises(ForgeError, match="Slow down"):
        visit(scripted)
    with pytest.raises(ForgeError, match=r"Bearer \[the token\]"):
        visit(scripted, "a-wrong-one")


def test_a_line_that_the_forge_will_not_take_goes_into_the_summary(scripted):
    seen = visit(scripted)
    report = Report(is_approved=False, so_far=ReviewSoFar(findings=FINDINGS), **seen.facts)
    scripted.withheld = ["app/pay.py"]
    post(seen.forge, seen.pull, report, seen.diff.change, after=None)

    assert (scripted.lines, FIX in scripted.summaries[0], scripted.statuses) == ([], True, ["failure"])


def test_a_diff_in_pages_is_whole_and_a_file_that_is_withheld_is_known_as_unread(scripted):
    scripted.is_large, scripted.withheld = True, ["app/limits.py"]
    scripted.diff += DIFF.replace("app/", "lib/")

    assert [(part.path, part.change) for part in visit(scripted).diff.change.parts] == [
        *(
            ("app/pay.py", "modified"),
            ("app/limits.py", "binary"),
            ("lib/pay.py", "modified"),
            ("lib/limits.py", "added"),
        )
    ]


def test_a_review_is_not_posted_over_a_later_push_or_another_run(scripted):
    seen = visit(scripted)
    late = Report(is_approved=True, **seen.facts)
    post_findings(scripted)
    for scripted.head in ("a" * 40, "d" * 40):
        with pytest.raises(Overtaken):
            post(seen.forge, seen.pull, late, seen.diff.change, after=None)

    assert scripted.statuses == ["failure"]


def test_a_summary_that_another_account_posted_is_not_trusted(scripted):
    scripted.say(Report(is_approved=True, **visit(scripted).facts).hidden, "writer")

    assert not visit(scripted).is_reviewed


@pytest.fixture
def opened(scripted, api, monkeypatch):
    monkeypatch.setenv("FORGE_TOKEN", TOKEN)
    actions.add_forge("work", scripted.KIND, scripted.url, token_env="FORGE_TOKEN", secret_env="", replace=False)
    monkeypatch.delenv("FORGE_TOKEN")
    actions.open_repository("work", "acme/shop", payer="mel", readers=["vic"], model="lab:alpha")
    return actions.replace_secret("work")


def send_webhook(secret, repository="acme/shop"):
    event = {"repository": {"full_name": repository}, "pull_request": {"number": 7}}
    body = json.dumps(event | {"project": {"path_with_namespace": repository}, "merge_request": {"iid": 7}}).encode()
    headers = {
        "X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
        "X-Gitlab-Token": secret,
    }
    return (
        Client(enforce_csrf_checks=True)
        .post("/forges/work/webhook", body, "application/json", headers=headers)
        .status_code
    )


def test_a_signed_webhook_starts_one_review_that_only_the_chosen_can_read(
    scripted, opened, provider, api_of, job_runner, pages_of
):
    def readers():
        return [name for name in ("ada", "mel", "max", "vic") if api_of(name).ok("GET", "/sessions")["items"]]

    provider.script = saying(REVIEW)
    assert [send_webhook("wrong"), send_webhook(opened, "acme/payroll"), PullRequest.objects.count()] == [401, 200, 0]
    assert [send_webhook(opened) for _ in range(3)] == [202] * 3
    eventually(lambda: "failure" in scripted.statuses, 30)
    prompt = provider.calls[0].prompt

    assert ("> Bind every parameter." in prompt, "> app/api.py" in prompt, len(scripted.lines)) == (True, True, 1)
    assert (readers(), len(api_of("mel").ok("GET", "/sessions")["items"])) == (["mel", "vic"], 1)
    assert ["Log refunds" in pages_of(name).get("/pull-requests/").text for name in ("vic", "ada")] == [True, False]
    assert TOKEN not in str(list(Forge.objects.values()))
    actions.open_repository("work", "acme/shop", payer="mel", readers=["max"])
    assert readers() == ["mel", "max"]


def test_the_new_room_page_takes_an_address_only_from_those_to_whom_it_is_open(
    scripted, opened, api_of, pages_of, engine
):
    def start(name, path=scripted.PAGE):
        form = {"topic": scripted.url + path, "scenario": "roundtable", "model": "lab:alpha"}
        return pages_of(name).post("/rooms/new/", form)

    refused = [start("max"), start("mel", scripted.PAGE.replace("shop", "payroll"))]
    assert ([each.status_code for each in refused], scripted.exchanges) == ([422, 422], [])
    assert start("mel").status_code == 302
    (session,) = api_of("mel").ok("GET", "/sessions")["items"]
    assert (session["topic"], session["format"], scripted.notes) == ("acme/shop#7: Log refunds", "code-review", [])


@pytest.fixture(scope="session")
def github_description(tmp_path_factory):
    folder, npm = tmp_path_factory.mktemp("openapi"), shutil.which("npm") or missing("npm is not on PATH")
    if subprocess.run([npm, "pack", "@octokit/openapi@24.0.0"], cwd=folder, capture_output=True).returncode:
        missing("GitHub's API description could not be downloaded")
    with tarfile.open(next(folder.iterdir())) as package:
        return json.load(package.extractfile("package/generated/api.github.com.json"))


@pytest.mark.long
def test_what_is_sent_to_github_and_what_stands_in_for_it_follow_its_description(github_description):
    def resolved(node):
        while "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            node = github_description[section][kind][name]
        return node

    def undescribed(value, schema):
        """The fields of an answer that GitHub's has not."""
        schema = resolved(schema)
        if isinstance(value, list):
            return [name for each in value for name in undescribed(each, schema["items"])]
        known = schema.get("properties", {})
        fields = value.items() if isinstance(value, dict) else ()
        return [it for name, each in fields for it in (undescribed(each, known[name]) if name in known else [name])]

    with closing(GitHub()) as github:
        play_two_pushes(github)
        seen = visit(github)
        seen.forge.archive(seen.pull), seen.forge.base_file(seen.pull, "AGENTS.md")
    exchanges = [each for each in github.exchanges if each[1].startswith(GitHub.ROOT)]
    for method, path, query, body, answer in exchanges:
        templates = (
            it for it in github_description["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", GitHub.ROOT + it), path)
        )
        operation = github_description["paths"][min(templates, key=lambda each: each.count("{"))][method.lower()]

        assert query.keys() <= {resolved(each)["name"] for each in operation.get("parameters", ())}, path
        assert str(answer.status) in operation["responses"], path
        if body:
            jsonschema.validate(body, schema := operation["requestBody"]["content"]["application/json"]["schema"])
            assert undescribed(body, schema) == [], path
        if answer.status < 300 and not isinstance(answer.body, bytes):
            schema = resolved(operation["responses"][str(answer.status)])["content"]["application/json"]["schema"]
            assert undescribed(answer.body, schema) == [], path
    assert len({(method, re.sub(r"\d+", "", path)) for method, path, *_ in exchanges}) > 12


@pytest.mark.long
@pytest.mark.embedded
def test_the_action_reviews_and_posts(installed, provider):
    action = yaml.safe_load((Path(__file__).parents[2] / ".github/actions/review/action.yml").read_text())
    provider.script = saying(REVIEW)
    (installed.folder / "meetingroom").symlink_to(sys.prefix)  # in place of its first step
    with closing(GitHub()) as github:
        given = {"KIND": "github", "NUMBER": "7", "MODEL": "lab:alpha", "CHECK": "true", "FORGE_TOKEN": TOKEN}
        given |= {"ARGUMENTS": "--brief=Two words\n--sarif=review.sarif\n", "RUNNER_TEMP": str(installed.folder)}
        given |= {"GITHUB_SERVER_URL": github.url, "GITHUB_REPOSITORY": "acme/shop"}
        step = action["runs"]["steps"][1]
        done = subprocess.run(["bash", "-ec", step["run"]], env=installed.environment | given, cwd=installed.folder)

    assert step["env"].keys() <= {*given, "MEETINGROOM_HOME"}
    assert (done.returncode, len(github.lines), "Two words" in provider.calls[0].prompt) == (3, 1, True)
    assert "injection" in (installed.folder / "review.sarif").read_text()


def test_opening_a_repository_again_changes_only_what_is_named(installed, scripted):
    add = ("forge", "add", "there", "--kind", scripted.KIND, "--base-url", scripted.url + scripted.ROOT)
    assert "HTTP 401): Bad credentials" in installed.run(*add, "--token-env", "T", env={"T": "wrong"}).stderr
    installed.run("forge", "open", "there", "acme/shop", "--payer", "ada", "--reader", "mel", "--model", "lab:beta")
    said = installed.run("forge", "open", "there", "acme/shop", "--no-post").stderr

    assert "Readers: ada, mel. Scenario: code-review. Model: lab:beta. Posts nothing." in said
    assert "Readers: ada. " in installed.run("forge", "open", "there", "acme/shop", "--no-readers").stderr
