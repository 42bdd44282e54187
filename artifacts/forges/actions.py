"""Adds forges, opens their repositories to members, and calls for a look at a pull request."""

import os
import re
import secrets
from collections.abc import Sequence

from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, Q, QuerySet

from artifacts import models
from artifacts.forges.api import ForgeError
from artifacts.forges.forge import Forge
from artifacts.forges.kinds import KINDS
from artifacts.forges.looks import call_for_a_look
from meetingroom.accounts.actions import user_named
from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid, unknown
from meetingroom.lib.secrets import decrypt, encrypt
from personas.directory import check_model
from personas.headers import is_a_variable
from rooms.actions import sharing
from rooms.models import Room
from rooms.planning.scenarios import scenario_named
from rooms.types.states import Visibility

_API_ROOT = re.compile(r"/api/v\d$")  # which people paste for the home page


@transaction.atomic
def add_forge(name: str, kind: str, base_url: str, *, token_env: str, secret_env: str, replace: bool) -> models.Forge:
    """Stores a forge, with its token's variable and a copy of its value."""
    row = models.Forge.objects.filter(name=name).first() or models.Forge(name=name)
    if row.pk and not replace:
        raise Invalid(f"There is a forge named {name!r} already. Use --replace to change it.")
    if kind not in KINDS:
        raise Invalid(unknown("kind", kind, KINDS), "--kind")
    for option, variable in (("--token-env", token_env), ("--secret-env", secret_env)):
        if variable and not is_a_variable(variable):  # the value is not repeated, since it is most likely the secret
            raise Invalid("Give the name of a variable that holds it.", option)
    token, secret = (os.environ.get(each, "").strip() for each in (token_env, secret_env))
    if secret_env and not secret:
        raise Invalid(f"{secret_env} is not set.", "--secret-env")
    row.kind, row.base_url, row.token_variable = kind, _API_ROOT.sub("", base_url.rstrip("/")), token_env
    row.encrypted_token = token and encrypt(token)
    row.encrypted_secret = encrypt(secret) if secret else row.encrypted_secret
    _save(row, {"name": "NAME"})
    audit(None, Topic.KEYS, f"Set up the forge {name}, at {row.base_url}.")
    return row


@transaction.atomic
def replace_secret(name: str) -> str:
    models.Forge.objects.filter(pk=forge_named(name).pk).update(encrypted_secret=encrypt(secret := new_secret()))
    audit(None, Topic.KEYS, f"Made a new webhook secret for the forge {name}.")
    return secret


def new_secret() -> str:
    return secrets.token_hex(24)


def forge_named(name: str) -> models.Forge:
    if row := models.Forge.objects.filter(name=name).first():
        return row
    raise Invalid(unknown("forge", name, models.Forge.objects.values_list("name", flat=True)))


@transaction.atomic
def remove_forge(name: str) -> None:
    forge_named(name).delete()
    audit(None, Topic.KEYS, f"Removed the forge {name}.")


@transaction.atomic
def open_repository(
    forge: str, name: str, *, payer: str, readers: Sequence[str] | None, **choices: object
) -> models.Repository:
    """Opens a repository, or changes one that is open. What is None, and a payer that is empty, stay as they are."""
    rows = forge_named(forge).repositories
    row = rows.filter(name__iexact=name).first() or models.Repository(forge=forge_named(forge), name=name)
    if not (payer or row.pk):
        raise Invalid("Name the member who pays for its reviews.", "--payer")
    row.payer = user_named(payer) if payer else row.payer
    vars(row).update({name: value for name, value in choices.items() if value is not None})
    check_repository(row.payer, row.scenario, row.model)
    _save(row, {"name": "REPOSITORY"})
    if readers is not None:
        row.readers.set(map(user_named, readers))
    share_rooms_of(row, by=None)
    audit(None, Topic.SHARING, f"Opened the repository {describe(row)}")
    return row


def describe(row: models.Repository) -> str:
    readers = ["the team"] if row.for_the_team else sorted({str(row.payer), *map(str, row.readers.all())})
    facts = [f"Payer: {row.payer}", f"Readers: {', '.join(readers)}", f"Scenario: {row.scenario}"]
    facts += [f"Model: {row.model or 'the default'}", "Posts its reviews" if row.posts else "Posts nothing"]
    return f"{row}. {'. '.join(facts)}."


def trouble_with(row: models.Forge, repository: str = "") -> str:
    """Tries the token, or looks a repository up with it. Returns what went wrong, if anything."""
    with connect(row, patience=0) as forge:
        try:
            if repository:
                forge.look_up(repository)
            elif forge.has_token:
                forge.own_account()
        except ForgeError as error:
            return str(error)
        except (LookupError, TypeError):
            return f"{row} does not answer as {row.get_kind_display()} does."
    return ""


def check_repository(payer: User, scenario: str, model: str) -> None:
    if not payer.can_write:
        raise Invalid(f"{payer} is a viewer, and cannot start sessions.", "payer")
    if not scenario_named(scenario, payer).format.has_findings:
        raise Invalid(f"{scenario} is no code review.", "scenario")
    if model:
        check_model(model, user=payer)


def repositories_open_to(user: User) -> QuerySet[models.Repository]:
    return models.Repository.objects.filter(Q(payer=user) | Q(readers=user) | Q(for_the_team=True)).distinct()


def share_rooms_of(repository: models.Repository, *, by: User | None) -> None:
    for room in Room.objects.filter(pk__in=repository.pull_requests.values("room")):
        share_room(room, repository, by=by)


def share_room(room: Room, repository: models.Repository, *, by: User | None = None) -> None:
    """Makes a pull request's room as open as its repository, and no more: each push brings new code into it."""
    if not repository.for_the_team or room.visibility == Visibility.PRIVATE:
        sharing.set_visibility(room, Visibility.TEAM if repository.for_the_team else Visibility.PRIVATE, by=by)
    readers = {each for each in (repository.payer, *repository.readers.all()) if each.is_active and each != room.owner}
    present = {each.user for each in room.memberships.select_related("user")}
    for user in readers - present:
        sharing.add_member(room, user.username, steers=user.can_write, by=by)
    for user in () if repository.for_the_team else present - readers:
        sharing.remove_member(room, user.username, by=by)


def connect(row: models.Forge, *, patience: float = 120) -> Forge:
    token = os.environ.get(row.token_variable, "").strip() or _decrypted(row, row.encrypted_token)
    if not (token.isascii() and token.isprintable()):
        raise Invalid(f"The token of {row} holds characters that no token has.")
    return KINDS[row.kind](row.name, row.base_url, token, patience=patience)


def secret_of(row: models.Forge) -> str:
    return _decrypted(row, row.encrypted_secret)


def note_pull_request(repository: models.Repository, number: int) -> None:
    row, _ = repository.pull_requests.get_or_create(number=number)
    call_for_a_look(models.PullRequest.objects.filter(pk=row.pk))


@transaction.atomic
def ask_for_a_review(row: models.PullRequest, head: str, *, by: User) -> None:
    """Gives a member's word, which holds for the commit that they saw and for no later one."""
    rows = models.PullRequest.objects.filter(pk=row.pk)
    if not rows.filter(head=head).exists():
        raise Conflict("It has been pushed to since. Look at it again.")
    # One that is running, or waits to be posted, needs only the look.
    rows.exclude(state=row.State.RUNNING).update(asked_for=head, is_asked_for=True, state=row.State.NEW)
    audit(by, Topic.SHARING, f"Asked for a review of {row}, which {row.repository.payer} pays for.")
    call_for_a_look(rows)


def _decrypted(row: models.Forge, stored: str) -> str:
    try:
        return stored and decrypt(stored)
    except InvalidToken:
        raise Invalid(f"The secrets of {row} were stored under another secret key. Enter them again.") from None


def _save(row: Model, options: dict[str, str]) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise Invalid(problems[0], options.get(field, f"--{field.replace('_', '-')}")) from None
    row.save()
