"""A fork as release 0.1.0 stored it: after the upgrade, what it kept is under its true side and author."""

from rooms.models import Session
from tests.releases.test_earlier_wikis import earlier_models, upgrade  # noqa: F401 - a fixture


def test_a_fork_of_a_fork_credits_the_first_holder(earlier_models):  # noqa: F811
    room, origin = earlier_models("rooms.Room").objects.create(title="Room"), None
    set_up = {"topic": "Tabs?", "rounds": 1, "max_words": 9, "blind_first": False, "pauses_on_failure": True}
    for position, (side, kind) in enumerate([("For", "model"), ("Against", "human"), ("Neither", "agent")], 1):
        forked = {"forked_from": origin, "forked_after": 1} if origin else {}
        origin = room.sessions.create(position=position, objections=[{"raised_in": 1}], **set_up, **forked)
        seat = origin.seats.create(position=0, name=side, side=side, kind=kind)
        for number, author in ((1, "For"), (2, side)):
            turn = {"phase": "discussion", "round": number, "marks": {}, "seen": 0, "small_model": False}
            origin.messages.create(number=number, seat=seat, author=author, **turn)
    upgrade()

    last = Session.objects.get(position=3)
    assert [each.side for each in last.messages.order_by("number")] == ["For", "Neither"]
    assert (last.messages.get(number=1).holder["kind"], last.objections[0]["author"]) == ("model", "For")
