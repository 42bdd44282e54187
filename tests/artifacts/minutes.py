from rooms.models import Notice


def item(title, *sources, content="Because."):
    return {"title": title, "content": content, "sources": list(sources)}


def finish(api, provider, *, scenario="debate", topic="Tabs or spaces?", fields=None, **minutes):
    provider.minutes = lambda call: minutes
    session = api.run(scenario, topic, rounds=1, **(fields or {}))
    api.extracted(session)
    return session


def share(api, session, visibility="team"):
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": visibility})


def decide(api, session, choice, note="", **fields):
    return api.ok("POST", f"/sessions/{session['id']}/decision", {"choice": choice, "note": note, **fields})


def inbox(name):
    notices = Notice.objects.filter(user__username=name).exclude(kind="finished").order_by("pk")
    return [(each.kind, str(each)) for each in notices]
