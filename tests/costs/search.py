"""Grows random repeated patterns tenfold through every reader, and prints the dearest for each as a line of JSON."""

import json
import random
import resource
import signal
import sys
import time
from pathlib import Path

from meetingroom.home import set_up_django

SIGNS = (*"   \t\n\n\r`*_~[]()<>{}|-#:!\\\"'.,=&/@+$;?1aA你é：“”", "    ", "> ", "- ", "1. ", "**", "\n\n", "|-", "O1")
MARKS = (
    *("```", "```c\n", "~~~", "[[", "]]", "](", "![", "<!--", "http://a", "a.py:1", "a.py", " p. 3", "`bb`", "word "),
    *(
        "O1: ",
        "I1",
        "#1",
        "A > B",
        "{{",
        "{{char}}",
        "a: ",
        "\x1b[1m",
        "OBJECTION: ",
        "OBJECTION",
        "[blocker]",
        "AGREED",
    ),
    *("NOT ", "RESOLVED: ", "Fix: ", "RANKING: ", "IDEA: ", "MERGE: ", "ANSWER: ", "RESPONSES:\n", "BLOCKED: ", "DONE"),
    *("Verdict: ", "Boss: ", "Reviewer 2", "## ", "<think>", "</think>", "<tool_call>", "<tool_call>a", "<function=a>"),
    *("<parameter=a>", '{"name": "a"}', "--- a\n", "+++ b\n", "@@ -1 +1 @@\n", "diff --git a b\n", " or ", "password="),
    *("key ", "--key ", "<key>", "</", "value: ", "mysql ", " -p", "Ab1Cd2Ef3Gh4"),
)
GIVE_UP_SECONDS, GROWN = 3, 6  # the dearest of a tenth of the length are grown to the whole


class GaveUp(BaseException):
    pass


def _give_up(*_):
    raise GaveUp


def grown(pattern, length):
    before, unit, after = pattern
    return before + (unit * (length // len(unit.encode()) + 1)).encode()[: length - 100].decode(errors="ignore") + after


def patterns(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        before = chance.choices(MARKS, k=chance.randint(0, 1)) + chance.choices(SIGNS, k=chance.choice([0, 0, 1]))
        unit = chance.choices(chance.choice([SIGNS, SIGNS + MARKS]), k=chance.choice([1, 1, 2, 2, 3]))
        yield "".join(before), "".join(unit), chance.choice(["", "x", "!", "\n!"])


def _memory(field):
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def cost(read, name, text):
    """Measures one reading, in seconds of CPU and megabytes at the peak."""
    Path("/proc/self/clear_refs").write_text("5")
    before, began = _memory("VmRSS"), time.process_time()
    signal.setitimer(signal.ITIMER_PROF, GIVE_UP_SECONDS)
    try:
        read(name, text)
    except (GaveUp, MemoryError):
        pass
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - began, _memory("VmHWM") - before


def main(seed, count, *names):
    set_up_django()
    from tests.costs.readers import READERS, read

    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    signal.signal(signal.SIGPROF, _give_up)
    for name in names or READERS:
        longest = READERS[name][0]
        read(name, "Warm up, and load the rules for a1B2c3D4e5F6.")
        at_a_tenth = {
            each: cost(read, name, grown(each, max(longest // 10, 500)))[0]
            for each in patterns(f"{seed} {name}", int(count))
        }
        found = sorted(at_a_tenth, key=at_a_tenth.get)[-GROWN:]
        costs = {pattern: cost(read, name, grown(pattern, longest)) for pattern in found}
        dearest = max(costs, key=costs.get)
        megabytes = max(each[1] for each in costs.values())
        print(
            json.dumps({"reader": name, "seconds": costs[dearest][0], "megabytes": megabytes, "pattern": dearest}),
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
