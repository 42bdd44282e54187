"""The clients of a server. They import no Django."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, Unpack, get_args
from uuid import UUID

from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from meetingroom.sdk.archive import LARGEST_PAGE, RemoteArchive
from meetingroom.sdk.connection import RECONNECT_SECONDS, Connection
from meetingroom.sdk.remote import RemoteHost
from meetingroom.sdk.requests import Options, PathLike, build_request
from meetingroom.sdk.running import OnEvent, run_session, with_messages
from meetingroom.sdk.session import Session, unless_failed
from rooms.types.artifacts import ArtifactOut, Choice, DecisionSpec, OutcomeOut
from rooms.types.events import Event
from rooms.types.replies import Estimate, EvidenceOut, ScenarioOut
from rooms.types.requests import BossMessage

P = ParamSpec("P")
T = TypeVar("T")
SessionRef = Session | UUID | str
ExportForm = Literal["md", "adr.md", "memo.md", "json", "zip", "sarif"]

logger = logging.getLogger("meetingroom")


class Client:
    """Starts, follows, steers, lists and exports sessions on a server. It keeps no connection open between calls."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, reconnect_seconds: float = RECONNECT_SECONDS
    ) -> None:
        """The defaults are MEETINGROOM_URL and MEETINGROOM_TOKEN. A server that goes away is waited for that long."""
        prefix = "MEETINGROOM_" if url is None and token is None else ""
        # The variable's token goes only to the variable's address.
        if token is None and url is not None and url != os.environ.get("MEETINGROOM_URL"):
            raise Invalid("Give it with the address. `meetingroom token create` prints one.", "token")
        url = os.environ.get("MEETINGROOM_URL", "") if url is None else url
        token = os.environ.get("MEETINGROOM_TOKEN", "") if token is None else token
        self._connection = Connection(url.strip(), token.strip(), reconnect_seconds=reconnect_seconds, prefix=prefix)
        self._host = RemoteHost(self._connection)

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def run(
        self, scenario: PathLike, topic: str, *, on_event: OnEvent | None = None, **options: Unpack[Options]
    ) -> Session:
        """Runs a session to its end, and returns it with its messages. An interrupt stops it.

        Raises `SessionFailed` if it fails. `on_event` is called with each event, on another thread.
        """
        return _blocking(self._run(scenario, topic, on_event, options))

    def start(self, scenario: PathLike, topic: str, **options: Unpack[Options]) -> Session:
        """Starts a session, and returns at once."""
        request, left_out = build_request(scenario, topic, options)
        session = self._host.start(request)
        session.left_out += left_out
        return session

    def estimate(self, scenario: PathLike, topic: str, **options: Unpack[Options]) -> Estimate:
        """Checks a request, and says who would sit in it and what it may cost. It starts nothing."""
        return self._host.estimate(build_request(scenario, topic, options)[0])

    def follow(self, session: SessionRef, *, after: int = 0) -> Generator[Event, None, None]:
        """Yields the events after that `seq`, until the session has finished. No stored one is lost or repeated."""
        return self._connection.follow(f"/sessions/{_id(session)}/stream", after)

    def get(self, session: SessionRef) -> Session:
        """Returns the session as it is now, with its messages."""
        return with_messages(self._host, _id(session))

    def sessions(self, q: str = "", *, limit: int | None = 50) -> list[Session]:
        """Lists the sessions that you can read, newest first, without their messages. `q` is words to search for."""
        if limit is not None and limit < 0:
            raise Invalid("Give a number from 0, or None for all.", "limit")
        items = self._connection.items("/sessions", q=q, limit=min(limit or LARGEST_PAGE, LARGEST_PAGE))
        return list(map(Session.model_validate, islice(items, limit)))

    def scenarios(self) -> list[ScenarioOut]:
        return self._host.scenarios()

    def outcome(self, session: SessionRef) -> OutcomeOut:
        """Returns what was added after the end: the extraction's summary, and the decisions."""
        return self._host.outcome(_id(session))

    def decide(self, /, session: SessionRef, choice: Choice, note: str = "", **more: object) -> OutcomeOut:
        """Records a person's decision. `more` takes `position`, `revisit_on` and `supersedes`."""
        decision = validate(DecisionSpec, {"choice": choice, "note": note, **more})
        return RemoteArchive(self._connection).decide(_id(session), decision)

    def artifacts(self, session: SessionRef) -> list[ArtifactOut]:
        """Lists its outcome, manifestos, tasks and wiki texts."""
        return self._host.artifacts(_id(session))

    def evidence(self, session: SessionRef) -> list[EvidenceOut]:
        """Lists its tool calls, each with its real result."""
        return list(map(EvidenceOut.model_validate, self._connection.items(f"/sessions/{_id(session)}/evidence")))

    def export(self, session: SessionRef, form: ExportForm = "md") -> bytes:
        if form not in get_args(ExportForm):
            raise Invalid(unknown("form", form, get_args(ExportForm)), "form")
        return self._connection.send("GET", f"/sessions/{_id(session)}/export.{form}").content

    def say(self, session: SessionRef, content: str, *, to: int | None = None, interrupt: bool = False) -> None:
        """Sends a Boss message. `to` is the id of a seat, which then speaks next."""
        self._host.say(_id(session), validate(BossMessage, {"content": content, "to": to, "interrupt": interrupt}))

    def pause(self, session: SessionRef) -> None:
        self._host.steer(_id(session), "pause")

    def resume(self, session: SessionRef) -> None:
        """Goes on after a pause, and tries a failed seat again."""
        self._host.steer(_id(session), "resume")

    def step(self, session: SessionRef) -> None:
        """Runs one turn, or one blind round, and then pauses."""
        self._host.steer(_id(session), "step")

    def wrap_up(self, session: SessionRef) -> None:
        """Skips to the result, after the turns in progress."""
        self._host.steer(_id(session), "wrap-up")

    def stop(self, session: SessionRef) -> None:
        """Ends it at once, with no result."""
        self._host.steer(_id(session), "stop")

    def call_cso(self, session: SessionRef) -> None:
        self._host.steer(_id(session), "cso")

    def add_rounds(self, session: SessionRef, rounds: int = 1) -> None:
        self._host.add_rounds(_id(session), rounds)

    def overrule(self, session: SessionRef, objection: str, reason: str = "") -> None:
        self._host.overrule(_id(session), objection, reason)

    def skip_seat(self, session: SessionRef, seat: int) -> None:
        self._host.skip_seat(_id(session), seat)

    def change_model(self, session: SessionRef, seat: int, model: str) -> None:
        self._host.change_model(_id(session), seat, model)

    async def _run(self, scenario: PathLike, topic: str, on_event: OnEvent | None, options: Options) -> Session:
        request, left_out = await asyncio.to_thread(build_request, scenario, topic, {"on_failure": "fail", **options})
        session = await run_session(self._host, request, on_event or _ignore, logger.warning, waits_for_jobs=False)
        session.left_out += left_out
        return unless_failed(session)


def _in_a_thread(
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self._client, *args, **kwargs)

    return call


class AsyncClient:
    """`Client` for asyncio, with the same methods. A session that is followed holds no thread."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, reconnect_seconds: float = RECONNECT_SECONDS
    ) -> None:
        self._client = Client(url, token, reconnect_seconds=reconnect_seconds)

    def __repr__(self) -> str:
        return f"Async{self._client!r}"

    async def run(
        self, scenario: PathLike, topic: str, *, on_event: OnEvent | None = None, **options: Unpack[Options]
    ) -> Session:
        """Runs a session to its end, and returns it with its messages. Cancelling this stops it."""
        return await self._client._run(scenario, topic, on_event, options)

    def follow(self, session: SessionRef, *, after: int = 0) -> AsyncGenerator[Event, None]:
        """Yields the events after that `seq`, until the session has finished. No stored one is lost or repeated."""
        return self._client._connection.afollow(f"/sessions/{_id(session)}/stream", after)

    start = _in_a_thread(Client.start)
    estimate = _in_a_thread(Client.estimate)
    get = _in_a_thread(Client.get)
    sessions = _in_a_thread(Client.sessions)
    scenarios = _in_a_thread(Client.scenarios)
    outcome = _in_a_thread(Client.outcome)
    decide = _in_a_thread(Client.decide)
    artifacts = _in_a_thread(Client.artifacts)
    evidence = _in_a_thread(Client.evidence)
    export = _in_a_thread(Client.export)
    say = _in_a_thread(Client.say)
    pause = _in_a_thread(Client.pause)
    resume = _in_a_thread(Client.resume)
    step = _in_a_thread(Client.step)
    wrap_up = _in_a_thread(Client.wrap_up)
    stop = _in_a_thread(Client.stop)
    call_cso = _in_a_thread(Client.call_cso)
    add_rounds = _in_a_thread(Client.add_rounds)
    overrule = _in_a_thread(Client.overrule)
    skip_seat = _in_a_thread(Client.skip_seat)
    change_model = _in_a_thread(Client.change_model)


def _id(session: SessionRef) -> UUID:
    try:
        return session.id if isinstance(session, Session) else UUID(str(session))
    except ValueError:
        raise Invalid(f"{str(session)[:100]!r} is not a session or its id.", "session") from None


def _ignore(_: Event) -> None:
    pass


def _blocking(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine on a thread of its own, since a notebook's has a loop already. An interrupt cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            running.result()
        except BaseException:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)
            raise
    return task.result()
