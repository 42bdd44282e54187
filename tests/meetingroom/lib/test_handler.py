import asyncio
import threading

from django.http import HttpResponse
from django.urls import path

from meetingroom.lib.handler import Handler

urlpatterns = []


def test_a_write_whose_client_has_left_can_still_read_its_body(settings):
    has_begun, may_go_on, has_ended, bodies = threading.Event(), threading.Event(), threading.Event(), []

    def view(request):
        has_begun.set()
        may_go_on.wait(30)
        try:
            bodies.append(request.POST["note"])
        finally:
            has_ended.set()
        return HttpResponse()

    async def post_and_leave():
        (received := asyncio.Queue()).put_nowait({"type": "http.request", "body": b"note=Keep+it."})
        headers = [(b"content-type", b"application/x-www-form-urlencoded")]
        scope = {"type": "http", "method": "POST", "path": "/", "headers": headers}
        handling = asyncio.create_task(Handler()(scope, received.get, asyncio.Queue().put))
        await asyncio.to_thread(has_begun.wait, 30)
        received.put_nowait({"type": "http.disconnect"})
        await asyncio.wait([handling], timeout=0.3)  # time in which to close the body too early
        may_go_on.set()
        await handling

    settings.ROOT_URLCONF, settings.MIDDLEWARE, urlpatterns[:] = __name__, [], [path("", view)]
    asyncio.run(post_and_leave())

    assert (has_ended.wait(30), bodies) == (True, ["Keep it."])
