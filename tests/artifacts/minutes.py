def item(title, *sources, content="Because."):
    return {"title": title, "content": content, "sources": list(sources)}


def finish(api, provider, *, scenario="debate", topic="Tabs or spaces?", fields=None, **minutes):
    provider.minutes = lambda call: minutes
    session = api.run(scenario, topic, rounds=1, **(fields or {}))
    api.extracted(session)
    return session


def share(api, session, visibility="team"):
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": visibility})
