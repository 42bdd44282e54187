"""Whatever fails, and whenever people interrupt: the bill passes no cap, and is never above the record."""

import json
import random
import time
from collections import Counter
from decimal import Decimal
from importlib import import_module

import pytest
from django.db.models import Sum

from personas.providers.types import Kind
from rooms.models import MonthlyCap, MonthlyUsage, Session
from tests.scripted import Fail, Gate, Pause, Raw, Say, use
from tests.scripted.server import NOTHING, something_new
from tests.waiting import eventually


class Biller:
    """As mean as a provider can be: a call that nobody listens to any more runs on to its limit, and is billed."""

    def __init__(self, chance, prices):
        self.chance, self.prices, self.bills = chance, prices, []

    def __call__(self, call, text=None):
        chance, text = self.chance, text or something_new(call)
        taken = len(call.prompt + "".join(call.results)) // 4
        given = min(chance.choice([0, 0, 800, 3000, 9000]) + 40, call.limit)
        fate = chance.choice(["stop"] * 8 + ["hang", "break", "drop", "gateway", "refuse", "broke", "tool", "error"])
        if fate in ("refuse", "broke"):
            return Fail(429) if fate == "refuse" else Fail(402, {"error": "More credits, or fewer max_tokens."})
        broken = {
            "hang": Say(Gate(), usage=(taken, 1)),
            "break": Say("Half a", end=None, usage=None),
            "drop": Raw(cut=True),
            "gateway": Fail(504),
            "error": Say("Half a", end="error", usage=None),
        }
        given = 2 if fate == "error" else call.limit if fate in broken else given
        read, written = self.prices[call.model]
        topic = next(each for each in ("Ant?", "Bee?", "Cow?", "Doe?") if each in call.prompt)
        self.bills.append((topic, (taken * read + given * written) / Decimal(10**6)))
        if fate in broken:
            return broken[fate]
        if given == call.limit:
            return Say(end="length", usage=(taken, given))
        calls = use("list_files").calls if fate == "tool" and call.tools else ()
        reply = Say(Pause(chance.random() / 20), text, usage=(taken, given))
        reply.calls = calls
        return reply

    def by_topic(self):
        totals = Counter()
        for topic, usd in self.bills:
            totals[topic] += usd
        return totals


@pytest.mark.parametrize("trial", range(4))
def test_the_bill_passes_no_cap_and_is_never_above_the_record(api, lab, team, provider, job_runner, trial, fault_seed):
    for sdk in ("anthropic.resources.messages", "openai.resources.responses"):
        import_module(sdk)  # or that would use up the first call's deadline
    chance = random.Random(f"{fault_seed} {trial}")
    prices = {name: (chance.choice([1, 3, 8]), chance.choice([5, 15, 40])) for name in ("alpha", "beta")}
    for name, (read, written) in prices.items():
        lab.prices.create(model=name, input=read, output=written)
    vars(lab).update(
        kind=list(Kind)[trial], first_token_seconds=0.3, silence_seconds=0.3, thinking_seconds=0.3, context=100_000
    )
    lab.save()
    monthly = MonthlyCap.objects.create(user=team["mel"], usd=chance.choice([1, 2, 4])).usd
    provider.script = biller = Biller(chance, prices)
    provider.minutes = lambda call: biller(call, json.dumps(NOTHING))

    caps, sessions = {}, {}
    for topic in ("Ant?", "Bee?", "Cow?", "Doe?"):
        caps[topic] = Decimal(chance.choice(["0.1", "0.6", "2"]))
        fields = {
            "scenario": chance.choice(["council", "roundtable", "deliberation", "debate"]),
            "model": f"lab:{chance.choice(list(prices))}",
            "effort": chance.choice([None, "none", "high"]),
            "files": [{"name": "a.txt", "text": "Text."}],
            "budget": {"usd": float(caps[topic])},
        }
        started = api.call("POST", "/sessions", {"topic": topic, **fields})
        assert started.status_code in (201, 429), started.content
        sessions |= {topic: started.json()} if started.status_code == 201 else {}
    for _ in range(25):
        time.sleep(chance.random() / 8)
        session = chance.choice(list(sessions.values()))
        action, body = chance.choice(
            [("resume", None)] * 6
            + [("boss", {"content": "Think again.", "interrupt": True})] * 2
            + [("pause", None), ("wrap-up", None), ("stop", None)]
        )
        assert api.call("POST", f"/sessions/{session['id']}/{action}", body).status_code in (200, 201, 204, 409)
    for session in sessions.values():
        api.call("POST", f"/sessions/{session['id']}/stop")
    eventually(lambda: not Session.objects.filter(extraction__state="pending").exists())

    billed, recorded = biller.by_topic(), dict(Session.objects.values_list("topic", "usd"))
    assert billed
    for topic, usd in billed.items():
        assert usd <= recorded[topic] <= caps[topic]
    assert (
        billed.total()
        <= MonthlyUsage.objects.aggregate(usd=Sum("usd"))["usd"] + Decimal("1e-8")
        <= monthly + Decimal("2e-8")
    )
    assert set(Session.objects.values_list("reserved_usd", "reserved_tokens")) == {(0, 0)}
