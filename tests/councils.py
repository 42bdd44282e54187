"""A council in which one member computes the right answer, and two reason their way to a wrong one."""

import json
import re

TOPIC = "How many of 1 to 1,000 are divisible by 4, 6 or 10?"
PROGRAM = "print(sum(not (n % 4 and n % 6 and n % 10) for n in range(1, 1001)))"
SEATS = [
    {"role": "chair", "model": "lab:alpha"},
    *({"role": "member", "model": f"lab:{name}"} for name in ("alpha", "beta", "gamma")),
]


def script(stubborn=(), closing="It is 366, as the program counted [E1].\n\nAnswer: 366"):
    """The `stubborn` models keep 358 after the check, and only gamma still ranks it first."""

    def reply(call):
        if "# First, a check" in call.chat[-1][1]:
            return json.dumps({"tool": "run_python", "input": PROGRAM})
        if "RANKING" in call.task:
            paper = {name: letter for letter, name in re.findall(r"Candidate (\w):\n> Conclusion: (\d+)", call.task)}
            order = sorted(paper, reverse=call.model != "gamma")
            return f"The overlap of 4 and 6 is 12, not 24.\n\n**RANKING:** {', '.join(map(paper.get, order))}"
        if call.seat in ("Chair", "Moderator"):
            return closing
        is_right = call.model not in stubborn if "first answers differ" in call.prompt else call.model == "alpha"
        return "I ran it.\n\n**Answer:** 366." if is_right else "250 + 166 + 100, less the overlaps.\n\nAnswer: 358"

    return reply
