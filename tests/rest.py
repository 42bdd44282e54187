from tests.waiting import eventually

SMALL_DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
TWO_MODELS = [
    {"role": "answerer", "persona": "software-architect"},
    {"role": "reviewer", "persona": "code-reviewer", "model": "lab:beta"},
]


class Rest:
    """One user's view of the API, through Django's test client or through httpx."""

    def __init__(self, send, token):
        self._send, self.token = send, token

    def call(self, method, path, body=None, **headers):
        return self._send(method, f"/api/v1{path}", body, {"Authorization": f"Bearer {self.token}", **headers})

    def ok(self, method, path, body=None):
        response = self.call(method, path, body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def start(self, scenario="debate", topic="Tabs or spaces?", **fields):
        if scenario == "code-review" and not fields.keys() & {"files", "attachments"}:
            fields["files"] = [{"name": "a.diff", "text": SMALL_DIFF}]
        return self.ok("POST", "/sessions", {"scenario": scenario, "topic": topic, "model": "lab:alpha", **fields})

    def run(self, *args, **fields):
        return self.until(self.start(*args, **fields), "finished")

    def read(self, session):
        return self.ok("GET", f"/sessions/{session['id']}")

    def until(self, session, status, seconds=30):
        def look():
            now = self.read(session)
            assert now["status"] in (status, "queued", "running", "paused"), now
            return now["status"] == status and now

        return eventually(look, seconds)

    def extracted(self, session):
        path = f"/sessions/{session['id']}/outcome"
        return eventually(lambda: (found := self.ok("GET", path)["extraction"])["state"] != "pending" and found)

    def left(self, session, kind):
        return [each for each in self.items(session, "artifacts") if each["kind"] == kind]

    def steer(self, session, action):
        return self.ok("POST", f"/sessions/{session['id']}/{action}")

    def items(self, session, kind):
        return self.ok("GET", f"/sessions/{session['id']}/{kind}?limit=1000")["items"]

    def messages(self, session):
        return self.items(session, "messages")

    def events(self, session, type_=None):
        return [event for event in self.items(session, "events") if type_ in (None, event["type"])]

    def streamed_events(self, session):
        """Up to the one that ends a stream."""
        events = self.events(session)
        return events[: [event["type"] for event in events].index("session.finished") + 1]
