"""What a webhook's answer says about trying again."""

import threading
from datetime import timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone

from artifacts.models import Delivery
from tests.receiver import sink_table
from tests.waiting import eventually

HOUR = timedelta(hours=1)


@pytest.fixture
def answers(settings, tmp_path):
    """Each is a status and a Retry-After. After them it answers 200."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, wait = queue.pop(0) if queue else (200, "")
            self.send_response(status)
            self.send_header("Retry-After", wait)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        settings.HOME, url = tmp_path, f"http://127.0.0.1:{server.server_port}/"
        (tmp_path / "config.toml").write_text(sink_table(type="webhook", url=url))
        yield queue
        server.shutdown()


def tried(session, **state):
    return eventually(Delivery.objects.filter(session=session["id"], token=None, **state).exclude(replies=[]).first)


@pytest.mark.parametrize("answer", [(410, ""), (410, "1"), (429, "9" * 400)], ids=["gone", "gone for now", "for ever"])
def test_an_answer_can_end_the_retries_until_someone_sends_it_again(api, job_runner, answers, answer):
    answers.append(answer)
    ended = tried(session := api.run("single", deliver=True), due_at=None)
    assert (ended.state, len(ended.replies), f"HTTP {answer[0]}" in ended.replies[0]["text"]) == ("failed", 1, True)
    api.ok("POST", f"/deliveries/{ended.pk}/again")

    assert len(tried(session, state="delivered").replies) == 2


@pytest.mark.parametrize("form", ["3600", "3600.5", "date"])
def test_retry_after_holds_back_all_that_the_sink_is_owed(api, job_runner, answers, form):
    first = tried(api.run("single", deliver=True))
    Delivery.objects.update(state="pending", due_at=timezone.now() + HOUR / 2)
    began = timezone.now().replace(microsecond=0)
    answers.append((429, format_datetime(began + HOUR, usegmt=True) if form == "date" else form))
    second = tried(api.run("single", deliver=True))
    first.refresh_from_db()

    for each in (first, second):
        assert each.state == "pending"
        assert began + HOUR - timedelta(seconds=1) <= each.due_at <= timezone.now() + HOUR + timedelta(seconds=1)


@pytest.mark.parametrize("wait", ["soon", "-5", "nan", "Wed, 21 Oct 2015 07:28:00 GMT", "1 Jan 99999999999 0:0:0"])
def test_a_retry_after_that_means_nothing_leaves_the_usual_wait(api, job_runner, answers, wait):
    answers.append((503, wait))

    replies = tried(api.run("single", deliver=True), state="delivered").replies
    assert [reply["text"] for reply in replies] == ["HTTP 503.", "HTTP 200."]
