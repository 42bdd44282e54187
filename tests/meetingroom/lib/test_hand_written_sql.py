"""`Prepared`, `insert` and `update` go round the ORM for speed. On the rows of real sessions, they do what it does."""

import ast
import re
from copy import copy
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from uuid import uuid4

import pytest
from django.apps import apps
from django.db import connection, models, transaction
from django.db.models.expressions import ExpressionList
from django.db.models.lookups import In, Lookup
from django.db.models.sql import Query
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from artifacts.models import Webhook
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.db.writes import insert, update
from personas.models import ModelPrice
from rooms.engine.sweep import Engine
from rooms.models import Attempt, Defaults, Message, MonthlyCap, Seat, Session, Waiter
from rooms.types.states import Status
from tests.conftest import on_a_thread

ROOT = Path(__file__).parents[3]
PACKAGES = ("meetingroom", "rooms", "personas", "artifacts")
ODD = 'Café ☕ 100% \'; -- "%s" \\'
NOBODYS = {
    models.UUIDField: uuid4(),
    models.IntegerField: 30_000,
    models.CharField: ODD,
    models.DateTimeField: datetime(2001, 2, 3, tzinfo=UTC),
}


@pytest.fixture
def world(api, api_of, lab, team, provider):
    """Sessions that ran, and then some of their rows as they are in the middle of a turn."""
    ModelPrice.objects.create(provider=lab, model="alpha", input=Decimal("0.15"), output=Decimal("2.5"))
    MonthlyCap.objects.create(user=team["mel"], usd=Decimal("12.34"))
    Defaults.objects.create(session_usd=Decimal("7.5"))
    provider.queue = [ODD]
    with on_a_thread(Engine().run):
        api.run(topic=ODD, rounds=1)
        api_of("max").run("code-review", rounds=1)
    seats = [{"role": "answerer", "kind": "agent"}, {"role": "reviewer"}]
    waiting = api.start("deliberation", seats=seats)
    api.ok("POST", f"/sessions/{waiting['id']}/seats/{waiting['seats'][0]['id']}/token")
    api.steer(waiting, "wrap-up")
    api.start()
    Session.objects.filter(pk=api.start()["id"]).update(status=Status.QUEUED)
    Webhook.objects.create(name=ODD, events=["session.finished"], encrypted_url="sealed")
    Attempt.objects.update(reasoning_tokens=7)

    now, hour = timezone.now(), timedelta(hours=1)
    for session, until in zip(Session.objects.exclude(finished_at=None), (now + hour, now - hour), strict=True):
        Session.objects.filter(pk=session.pk).update(lease_token=uuid4(), lease_until=until, wake_at=now)
        Attempt.objects.filter(pk=session.attempts.earliest("pk").pk).update(state=Attempt.State.OPEN)
        Message.objects.filter(session=session, number=1).update(number=None)
    for seat, (until, holds) in zip(Seat.objects.all(), product((now + hour, now - hour), (False, True)), strict=False):
        Waiter.objects.create(seat=seat, provider="lab", member=team["mel"].pk, holds=holds, until=until)


def prepared_queries():
    """By name. One that is not a module's constant could not be reached, and so fails."""
    found = {}
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if "Prepared" not in (source := path.read_text()):
            continue
        module, tree = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), ast.parse(source)
        names = {name for name, value in vars(module).items() if value is Prepared} | {"Prepared"}
        callees = [ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
        calls = sum(callee.partition("[")[0].rpartition(".")[2] in names for callee in callees)
        assigned = {node.id for node in ast.walk(tree) if type(node) is ast.Name and type(node.ctx) is ast.Store}
        own = {name: value for name, value in vars(module).items() if isinstance(value, Prepared) and name in assigned}
        assert len(own) == calls, f"Make each Prepared query of {path} a constant of the module."
        found |= {f"{module.__name__}.{name}": value for name, value in own.items()}
    return found


def with_values(node, value_of):
    """A copy of a query or an expression, as the ORM makes it of plain values in place of the arguments."""
    if isinstance(node, Lookup) and isinstance(node.rhs, Argument):
        return type(node)(node.lhs, value_of(node.rhs, node.lhs.target))
    if isinstance(node, In) and isinstance(node.rhs, ExpressionList):
        return In(node.lhs, [value_of(each, node.lhs.target) for each in node.rhs.get_source_expressions()])
    if isinstance(node, Query):
        node = node.clone()
        node.where = with_values(node.where, value_of)
        node.annotations = {name: with_values(each, value_of) for name, each in node.annotations.items()}
    elif hasattr(node, "get_source_expressions") and (sources := node.get_source_expressions()):
        node = copy(node)
        node.set_source_expressions([with_values(each, value_of) for each in sources])
    return node


def arguments_for(prepared):
    """Every combination of the values that the compared columns hold, and of one that they do not."""
    choices = {}

    def note(argument, field):
        held = field.model.objects.exclude(**{field.attname: None}).values_list(field.attname, flat=True)
        if isinstance(field, models.BinaryField):  # one of a list, whose combinations would be too many
            choices[argument.name] = sorted(set(map(bytes, held)))[len(choices) :][:1]
        else:
            choices[argument.name] = {*held, NOBODYS[type(argument.output_field)]}
        return argument

    with_values(prepared._query.query, note)
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def described(found):
    """Down to types, time zones, decimal places, deferred fields and the rows that were joined."""
    if not isinstance(found, models.Model):
        return repr(found)
    state, fields = found._state, {name: value for name, value in vars(found).items() if name != "_state"}
    # A row that is joined one to one points back.
    joined = {name: described(each) for name, each in state.fields_cache.items() if hasattr(found, f"{name}_id")}
    return repr((type(found), state.db, state.adding, sorted(fields.items()), sorted(joined.items())))


def test_every_prepared_query_sends_the_orms_sql_and_gives_its_rows(world):
    queries = prepared_queries()
    assert "rooms.actions.log._LOCK_AND_READ" in queries

    for name, prepared in queries.items():
        read, rows = prepared.rows if prepared._query._fields else prepared.instances, 0
        for arguments in arguments_for(prepared):
            orm = prepared._query.all()
            orm._query = with_values(orm.query, lambda argument, _, given=arguments: given[argument.name])
            with transaction.atomic(), CaptureQueriesContext(connection) as sent:
                ours, theirs = list(map(described, read(**arguments))), list(map(described, orm))
            order = list if orm.ordered else sorted

            assert order(ours) == order(theirs), (name, arguments)
            # Locks show only here. An argument, as any expression, stands in brackets.
            our_sql, their_sql = (re.sub("[()]", "", each["sql"]) for each in sent)
            assert our_sql == their_sql, (name, arguments)
            if prepared._query._fields and all(len(row) == 1 for row in orm):
                with transaction.atomic():
                    assert order(map(repr, prepared.column(**arguments))) == order(repr(value) for (value,) in orm)
            rows += len(ours)
        assert rows, f"{name} finds nothing here, so nothing was compared. Give `world` a row for it."


def after(write, model):
    """What a write returned, and the table as the database then holds it. The write is undone."""
    with transaction.atomic(), connection.cursor() as cursor:
        returned = write()
        cursor.execute(f'SELECT * FROM "{model._meta.db_table}" ORDER BY "{model._meta.pk.column}"')
        table = cursor.fetchall()
        transaction.set_rollback(True)
    return returned, [[bytes(each) if isinstance(each, memoryview) else each for each in row] for row in table]


def models_with_rows():
    found = [each for each in apps.get_models() if each.__module__.startswith(PACKAGES) and not each._meta.proxy]
    found = [each for each in found if each._meta.managed and each.objects.exists()]
    assert {"Attempt", "Entry", "Event", "Message", "MonthlyUsage", "Sent", "Session"} <= {m.__name__ for m in found}
    return found


def test_insert_stores_what_the_orm_does(world, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)

    def again(original, store):
        model, row = type(original), copy(original)
        model.objects.filter(pk=row.pk)._raw_delete(connection.alias)  # for its unique fields' sake
        row.pk, row._state.adding, row._state.db = None, True, None
        store(row)
        model.objects.filter(pk=row.pk).update(id=original.pk)  # which also shows that it was told its own key
        row.pk = original.pk
        return described(row)

    for model in models_with_rows():
        for row in model.objects.order_by("pk")[:12] if isinstance(model._meta.pk, models.AutoField) else ():
            ours = after(lambda row=row: again(row, insert), model)
            theirs = after(lambda row=row: again(row, lambda new: type(new).objects.bulk_create([new])), model)

            assert ours == theirs, model


def updates_of(model):
    """Each field is set, emptied, added to and searched by. Then all are set at once."""
    first, last = model.objects.earliest("pk"), model.objects.latest("pk")
    meta, one = model._meta, {model._meta.pk.name: first.pk}
    constraints = [*meta.unique_together, *(getattr(each, "fields", ()) for each in meta.constraints)]
    unique = {name for names in constraints for name in names} | {each.name for each in meta.fields if each.unique}
    free = {each.attname: getattr(last, each.attname) for each in meta.concrete_fields if each.name not in unique}
    if not free:
        return
    yield one, free, False
    for field in meta.concrete_fields:
        name, some = field.attname, dict([next(iter(free.items()))])
        if not isinstance(field, models.JSONField):
            yield {name: getattr(first, name)}, some, False
            yield {**one, name: getattr(last, name)}, some, False
        if name in free:
            yield one, {name: free[name]}, False
            if field.null:
                yield one, {name: None}, False
            if isinstance(field, models.IntegerField | models.DecimalField | models.FloatField):
                yield one, {name: Decimal("0.01") if isinstance(field, models.DecimalField) else 3}, True


def test_update_changes_what_the_orm_does(world):
    counts = set()
    for model in models_with_rows():
        for where, changes, add in updates_of(model):
            values = {name: models.F(name) + value for name, value in changes.items()} if add else changes
            ours = after(partial(update, model, where, changes, add=add), model)
            theirs = after(partial(model.objects.filter(**where).update, **values), model)

            assert ours == theirs, (model, where, changes, add)
            counts.add(ours[0])
    assert {0, 1, 2} <= counts
