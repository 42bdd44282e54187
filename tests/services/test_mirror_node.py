import json
from uuid import uuid4

import pytest
from httpx_sse import connect_sse

from tests.scripted import Gate, Say

pytestmark = pytest.mark.embedded


def test_a_mirror_node_needs_only_to_read_and_ends_its_streams_on_unpublishing(clustered, postgresql, provider):
    role, database = f"mirror_{uuid4().hex}", clustered.environment["MEETINGROOM_DATABASE_URL"]
    del clustered.environment["MEETINGROOM_REDIS_URL"]
    postgresql.execute(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}", database)
    only = {
        "MEETINGROOM_MIRROR_ONLY": "1",
        "MEETINGROOM_DATABASE_URL": database.replace("tests@", f"{role}@"),
        "MEETINGROOM_HOME": str(clustered.folder / "mirror"),
    }
    mirror = clustered.start("serve", "--port", "0", env=only)
    clustered.serve()
    api, http, url, gate = clustered.api("mel"), clustered.http, mirror.ready().url, Gate()
    finished = api.run("single", "Which queue?")
    provider.queue = [Say("A secret draft", gate)]
    live = api.start("single", room=finished["room"])
    gate.wait_until_reached()
    api.ok("PATCH", f"/rooms/{live['room']}", {"visibility": "public"})

    pages = ["", "?q=queue", "feed.atom", "personas/", f"{finished['id']}/theater.html", f"{live['id']}/"]
    assert [http.get(f"{url}/mirror/{page}").status_code for page in pages] == [200] * 6
    assert http.get(url).headers["Location"] == "/mirror/"
    others = ["accounts/login/", "admin/", "api/v1/sessions", f"api/v1/sessions/{live['id']}/stream", "mcp"]
    headers = {"Authorization": f"Bearer {api.token}", "Accept": "text/html"}
    assert [http.get(f"{url}/{path}", headers=headers).status_code for path in others] == [404] * 5

    with connect_sse(http, "GET", f"{url}/mirror/{live['id']}/stream") as source:
        frames = (event.data for event in source.iter_sse() if event.data)
        first = next(frames)
        api.ok("PATCH", f"/rooms/{live['room']}", {"visibility": "team"})
        assert [json.loads(each)["end"] for each in (first, *frames)] == ["", "gone"]
        assert "is writing" in first
        assert "secret draft" not in first
    assert http.get(f"{url}/mirror/{live['id']}/stream").status_code == 404
    assert "only `serve`" in clustered.run("user", "add", "eve", env=only, status=2).stderr
    gate.open()
