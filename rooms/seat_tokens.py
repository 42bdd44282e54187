"""Authenticates an agent by its seat token. It runs several times for each turn, so its queries are prepared."""

from django.db.models import CharField

from meetingroom.accounts.tokens import digest_of
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import Unauthorized
from rooms.access import may_steer
from rooms.models import Agent

TOKEN_PREFIX = "mrs_"
BAD_TOKEN = "This seat token is wrong, or has been replaced. The room's page gives a new one."
_BY_DIGEST = Agent.objects.filter(digest=Argument("digest", CharField))
_AGENT = Prepared(_BY_DIGEST)
_WITH_ITS_ROOM = Prepared(
    _BY_DIGEST.select_related("seat__session__room", "holder").defer("seat__session__scenario_source")
)


def agent_for(token: str) -> Agent:
    return _authorised(digest_of(token))


def reauthorised(agent: Agent) -> Agent:
    """Reads the agent afresh, and authorises it again."""
    return _authorised(agent.digest)


def _authorised(digest: str) -> Agent:
    for agent in _WITH_ITS_ROOM.instances(digest=digest):
        if agent.holder is None or may_steer(agent.holder, agent.seat.session.room):
            return agent
    raise Unauthorized(BAD_TOKEN)


def still_holds_its_seat(agent: Agent) -> Agent:
    """Reads the agent afresh, or raises `Unauthorized` if its token was replaced. Call it under the session's lock."""
    for found in _AGENT.instances(digest=agent.digest):
        return found
    raise Unauthorized(BAD_TOKEN)
