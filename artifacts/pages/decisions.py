"""The list of decisions, the earlier ones that bear on a question, and deciding."""

from functools import cached_property
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Max, Q
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from artifacts.access import decisions_of, holding_decisions, rooms_open_to_all_readers_of
from artifacts.archive.related import related_decisions
from artifacts.decisions import DecisionFilter, decide, find_questions
from artifacts.models import Decision
from artifacts.outcomes import options_of
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate_form
from rooms.access import readable_rooms, room_to_read, session_to_steer
from rooms.models import Session
from rooms.protocol.titles import LONGEST_TITLE
from rooms.types.artifacts import DecisionSpec, OptionOut
from rooms.types.states import Visibility

PER_PAGE, MOST_TO_SUPERSEDE = 30, 100
VIEWS = {"decided": "Decided", "undecided": "Undecided", "revisit": "Due for a revisit", "superseded": "Superseded"}


class Deciding:
    """What an outcome shows of its decisions, and what its form offers."""

    def __init__(self, session: Session, user: User) -> None:
        self._session, self._user, self._rooms = session, user, readable_rooms(user)
        self.holding = decisions_of([session.pk], self._rooms).get(session.pk) if session.decision else None
        self.before = list(session.decisions.filter(pk__lt=self.holding.pk).reverse()) if self.holding else []

    @cached_property
    def options(self) -> list[OptionOut]:
        return options_of(self._session)

    @property
    def successor(self) -> Decision | None:
        return self._decision_of(self.holding.superseded_by) if self.holding else None

    @cached_property
    def predecessor(self) -> Decision | None:
        return self._decision_of(self.holding.superseded) if self.holding else None

    @property
    def to_supersede(self) -> list[Decision]:
        """The decisions that this one could replace: the related ones first, and then the latest."""
        steered = Q(owner=self._user) | Q(pk__in=self._user.memberships.filter(steers=True).values("room"))
        rooms = self._rooms.filter(~Q(visibility=Visibility.PRIVATE) | steered)
        related = related_decisions(self._session.topic, rooms, but=Q(session=self._session))
        latest = holding_decisions(rooms).exclude(session=self._session).order_by("-pk")[:MOST_TO_SUPERSEDE]
        return list(dict.fromkeys(filter(None, [self.predecessor, *related, *latest])))

    def _decision_of(self, session_id: UUID | None) -> Decision | None:
        return decisions_of([session_id], self._rooms).get(session_id) if session_id else None


@login_required
@never_cache
def decision_list(request: UserRequest) -> HttpResponse:
    wanted = validate_form(DecisionFilter, request.GET)
    found = find_questions(request.user, wanted).annotate(at=Coalesce(Max("decisions__created_at"), "finished_at"))
    page = Paginator(found.order_by("-at", "-pk"), PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "decisions": decisions_of((each.pk for each in page), readable_rooms(request.user)),
        "state": wanted.state,
        "views": VIEWS,
        "due": find_questions(request.user, DecisionFilter(state="revisit", room=wanted.room)).count(),
    }
    return render(request, "artifacts/decisions.html", context)


@login_required
@require_POST
def related(request: UserRequest) -> HttpResponse:
    """Renders the decisions that bear on a question as it is typed. It is posted, so that no access log has it."""
    room_id = request.POST.get("room")
    rooms = (
        rooms_open_to_all_readers_of(room_to_read(request.user, room_id)) if room_id else readable_rooms(request.user)
    )
    found = related_decisions(request.POST.get("topic", "")[:LONGEST_TITLE].replace("\0", ""), rooms)
    return render(request, "artifacts/parts/related.html", {"related": found})


@login_required
@require_POST
def make_decision(request: UserRequest, session_id: UUID) -> HttpResponse:
    session, spec = session_to_steer(request.user, session_id), validate_form(DecisionSpec, request.POST)
    if spec.choice != "rejected" and not spec.position and options_of(session):
        raise Invalid("There are several positions. Choose the one that you adopt.")
    decide(session.pk, spec, by=request.user, replaces=request.POST.get("replaces"))
    return HttpResponse(status=204)


def latest_by_room(sessions: list[Session], user: User) -> dict[UUID, Decision]:
    """Returns the latest decision in each of these sessions' rooms."""
    found = holding_decisions(readable_rooms(user)).filter(session__room__in=[each.room_id for each in sessions])
    return {each.session.room_id: each for each in found.order_by("pk")}
