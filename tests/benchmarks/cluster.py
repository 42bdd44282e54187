"""Measures what each further node and each running session costs PostgreSQL and Redis."""

import time
from contextlib import suppress

import psutil

from tests.benchmarks.rig import Row, product

SECONDS, NODES, SESSIONS = 20, 2, 50


def cluster(url):
    with product(url, cluster=True) as ours:
        usual, start = _load_on(*ours.services), ours.installation.start
        for number in range(SESSIONS):
            ours.start("paced", 12)
            time.sleep(4 / SESSIONS if number else 0)
        yield _row("running session", usual, _load_on(*ours.services), SESSIONS)
        ours.wait()
        for name, command in {"idle web node": ("serve", "--port", "0"), "idle worker": ("worker",)}.items():
            before = _load_on(*ours.services)
            for node in [start(*command) for _ in range(NODES)]:
                node.ready()
            yield _row(name, before, _load_on(*ours.services), NODES)


def _row(what, before, after, count):
    database, redis, connections = ((now - then) / count for then, now in zip(before, after, strict=True))
    figure = f"{database:.2%}; {redis:.2%}; {connections:.1f}"
    return Row(f"Each {what}: share of a core in PostgreSQL; in Redis; connections to PostgreSQL", figure)


def _load_on(database, redis):
    before = [_cpu_of(each) for each in (database, redis)]
    time.sleep(SECONDS)
    shares = [(_cpu_of(each) - then) / SECONDS for each, then in zip((database, redis), before, strict=True)]
    ((connections,),) = database.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
    return *shares, connections


def _cpu_of(service):
    """With its children, both those that run and those that have ended."""
    parent = psutil.Process(service.process.pid)
    seconds = sum(parent.cpu_times()[:4])
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds
