"""Reads the figures. No label holds a topic, a member or a model, which members could type anything into."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate

from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from artifacts.models import Delivery
from meetingroom.metrics.storing import LAPSE
from personas.providers import tally
from rooms.models import Crowd, MonthlyUsage, Session, Total
from rooms.protocol.steps import EndReason
from rooms.types.states import Status

LATE_AFTER = timedelta(minutes=10)  # a delivery may wait five for its extraction


class Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _sessions()
        yield from _calls()
        yield from _spending()
        watchers = Crowd.objects.filter(seen_at__gt=timezone.now() - LAPSE).aggregate(all=Sum("watchers", default=0))
        yield GaugeMetricFamily("meetingroom_watchers", "Open pages, streams and chat requests.", watchers["all"])
        yield from _deliveries()


def _sessions() -> Iterator[Metric]:
    rows = list(Session.objects.values_list("status", "end_reason").annotate(Count("pk")))
    sessions = GaugeMetricFamily("meetingroom_sessions", "Stored sessions.", labels=["status"])
    for status in Status:
        sessions.add_metric([status], sum(count for each, _, count in rows if each == status))
    yield sessions
    ended = GaugeMetricFamily("meetingroom_finished_sessions", "Stored sessions that ended.", labels=["end_reason"])
    for reason in EndReason:
        ended.add_metric([reason], sum(count for _, each, count in rows if each == reason))
    yield ended
    stalled = Session.objects.filter(status=Status.RUNNING, stalled=True).count()
    yield GaugeMetricFamily("meetingroom_stalled_sessions", "Running sessions that have gone quiet.", stalled)
    queued = Session.objects.filter(status=Status.QUEUED)
    yield GaugeMetricFamily("meetingroom_queue_length", "Sessions that wait for their turn to run.", queued.count())
    oldest = queued.filter(started_at=None).aggregate(at=Min("created_at"))["at"]
    yield GaugeMetricFamily("meetingroom_queue_wait_seconds", "Age of the oldest that has not begun.", _age(oldest))


def _calls() -> Iterator[Metric]:
    totals = {tally.Key(*key): value for *key, value in Total.objects.values_list("name", "provider", "label", "value")}
    calls = CounterMetricFamily("meetingroom_calls", "Calls to models.", labels=["provider", "outcome"])
    about = "Time from a call to its first text or reasoning."
    first_tokens = HistogramMetricFamily("meetingroom_time_to_first_token_seconds", about, labels=["provider"])
    for key, value in sorted(totals.items()):
        if key.name == tally.CALLS:
            calls.add_metric([key.provider, key.label], value)
        elif key.name == tally.FIRST_TOKEN_SECONDS:
            counts = (totals.get(tally.Key(tally.FIRST_TOKENS, key.provider, str(each)), 0) for each in tally.BOUNDS)
            buckets = list(zip(map(floatToGoString, tally.BOUNDS), accumulate(counts), strict=True))
            first_tokens.add_metric([key.provider], buckets, value)
    yield from (calls, first_tokens)


def _spending() -> Iterator[Metric]:
    sums = {name: Sum(name) for name in ("input_tokens", "output_tokens", "usd", "unpriced_calls")}
    by_provider = defaultdict[str, Counter[str]](Counter)
    for model, *amounts in MonthlyUsage.objects.values_list("model").annotate(*sums.values()):
        by_provider[model.partition(":")[0]].update(dict(zip(sums, amounts, strict=True)))
    tokens = CounterMetricFamily("meetingroom_tokens", "Tokens charged to budgets.", labels=["provider", "direction"])
    cost = CounterMetricFamily("meetingroom_cost_usd", "What the calls with a known price cost.", labels=["provider"])
    unpriced = CounterMetricFamily("meetingroom_unpriced_calls", "Calls that the cost lacks.", labels=["provider"])
    for provider, spent in sorted(by_provider.items()):
        tokens.add_metric([provider, "input"], spent["input_tokens"])
        tokens.add_metric([provider, "output"], spent["output_tokens"])
        cost.add_metric([provider], float(spent["usd"]))
        unpriced.add_metric([provider], spent["unpriced_calls"])
    yield from (tokens, cost, unpriced)


def _deliveries() -> Iterator[Metric]:
    owed = Delivery.objects.filter(state__in=(Delivery.State.HELD, Delivery.State.PENDING))
    late = owed.filter(created_at__lt=timezone.now() - LATE_AFTER).count()
    yield GaugeMetricFamily("meetingroom_late_deliveries", "Deliveries that are still owed after ten minutes.", late)
    failed = Delivery.objects.filter(state=Delivery.State.FAILED).count()
    yield GaugeMetricFamily("meetingroom_failed_deliveries", "Deliveries that were given up on.", failed)


def _age(moment: datetime | None) -> float:
    return (timezone.now() - moment).total_seconds() if moment else 0
