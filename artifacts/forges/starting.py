"""Turns the address of a pull request, typed as a new room's question, into a request for its review."""

from artifacts.forges.actions import connect, repositories_open_to
from artifacts.forges.api import ForgeError, Oversized
from artifacts.forges.kinds import looks_like_a_pull, pull_at
from artifacts.forges.material import material_of
from artifacts.forges.visit import Visit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, TooLarge
from rooms.actions import files
from rooms.planning.scenarios import scenario_named
from rooms.types.requests import SessionRequest

NOT_OPEN = "No repository at that address is open to you. An admin can open one, or you can attach its diff."
PATIENCE_SECONDS = 5


def review_by_address(*, request: SessionRequest, user: User, **_: object) -> SessionRequest | None:
    """The member pays, and nothing is posted."""
    if not looks_like_a_pull(request.topic):
        return None
    for repository in repositories_open_to(user).select_related("forge"):
        name, number = pull_at(request.topic, repository.forge.kind, repository.forge.base_url) or ("", 0)
        if name.casefold() == repository.name.casefold():
            break
    else:
        raise Invalid(NOT_OPEN)
    try:
        with connect(repository.forge, patience=PATIENCE_SECONDS) as forge:
            visit = Visit(forge, forge.pull(repository.name, number))
            if visit.pull.repository.casefold() != name.casefold():  # the forge has led on to another
                raise Invalid(NOT_OPEN)
            if visit.diff.is_empty:
                raise Invalid("It changes nothing but lock files and generated files, if anything.")
            material, review = material_of(forge, visit.pull, visit.diff), visit.review()
    except (ForgeError, TooLarge, Oversized) as error:
        raise Invalid(f"The pull request could not be fetched. {error}") from None
    fields = {
        "topic": material.topic,
        "brief": f"{request.brief}\n\n{material.brief}".strip(),
        "attachments": [*request.attachments, *(files.stage([each], owner=user).pk for each in material.uploads)],
        "review": review.model_copy(update={"so_far": None}) if request.room else review,
    }
    if not scenario_named(request.scenario, user).format.has_findings:
        fields |= {"scenario": repository.scenario, "seats": None, "tools": None, "rounds": None}
    return request.model_copy(update=fields)
