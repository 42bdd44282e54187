"""The part of a session's page that depends on who reads it."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.safestring import SafeString

from meetingroom.accounts.models import User
from meetingroom.lib.markdown import render
from rooms.access import Rights, rights_in
from rooms.actions.agents import join_code
from rooms.models import Seat
from rooms.pages.objection_cards import ObjectionCard
from rooms.pages.open_turns import Pending, Presence
from rooms.pages.session_view import SessionView
from rooms.protocol.forms import FormKind
from rooms.protocol.transcript import Phase


@dataclass(frozen=True)
class Controls:
    """Holds all that the page may know of its reader, so readers with equal controls can share one rendering."""

    view: SessionView
    rights: Rights
    user_id: int | None = None  # only if they are shown something of their own: a turn, or a join code

    @classmethod
    def of(cls, view: SessionView, user_id: int, rights: Rights) -> "Controls":
        is_personal = (rights.steers and view.agents) or user_id in view.awaited_people
        return cls(view, rights, user_id if is_personal else None)

    @classmethod
    def for_user(cls, view: SessionView, user: User) -> "Controls":
        return cls.of(view, user.pk, rights_in(view.session.room, [user.pk]).get(user.pk, Rights()))

    @property
    def may_steer_now(self) -> bool:
        return self.rights.steers and not self.view.finished

    @property
    def may_only_unpublish(self) -> bool:
        """Whether they are an admin who can take it off the mirror, but has no sharing page to do that on."""
        return self.view.session.published and self.rights.is_admin and not self.rights.manages

    @cached_property
    def changeable_seats(self) -> list[Seat]:
        return [seat for seat in self.view.seats if seat.pk not in self.view.skipped] if self.may_steer_now else []

    @property
    def unconnected(self) -> list[tuple[Presence, str]]:
        """The agents that need connecting, each with its join code if the reader may steer."""
        user = self.user_id if self.rights.steers else None
        absent = (each for each in self.view.agents.values() if each.needs_connecting)
        return [(each, join_code(each.agent, user) if user else "") for each in absent]

    @cached_property
    def own_turn(self) -> Pending | None:
        return self.view.awaited_people.get(self.user_id) if self.user_id and self.rights.can_write else None

    @property
    def own_task(self) -> SafeString:
        return render(self.own_turn.turn.task_with_controls if self.own_turn else "")

    @property
    def own_markers(self) -> dict[str, str]:
        """The markers that buttons put into their own turn, with the buttons' labels."""
        own, view, markers = self.own_turn, self.view, {}
        if own is None:
            return {}
        if own.turn.phase is Phase.IDEAS:
            markers["IDEA: "] = "Add an idea"
        elif own.turn.phase is Phase.MERGE and not own.joins_positions:
            markers["MERGE: "] = "Merge ideas"
        elif view.may_go_on and not (view.format.has_verdict or own.turn.form or own.joins_positions):
            markers["DONE"] = "Nothing to add"
        if view.may_go_on and not own.turn.reask:
            markers["BLOCKED: "] = "Blocked"
        return markers

    @property
    def own_turn_reviews_a_diff(self) -> bool:
        own, review = self.own_turn, self.view.review
        return bool(own and own.turn.form == FormKind.REVIEW and review and review.changed)

    @property
    def own_objections(self) -> list[ObjectionCard]:
        own = self.own_turn
        return [card for card in self.view.objections if own and card.seat == own.seat and card.objection.stands]
