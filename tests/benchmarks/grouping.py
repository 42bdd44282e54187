"""Checks the grouping of conclusions, and eval's grading, against GSM8K's recorded and graded model answers.

    python -m tests.benchmarks.grouping example_model_solutions.jsonl

Two answers must be one position if both were graded right, and two positions if only one was.
"""

import json
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

from meetingroom.evaluation.answers import answer_in, normal_form
from rooms.protocol.meanings import meaning_of


def conclusion(solution):
    return solution.rpartition("\nA:")[2].strip() if "\nA:" in solution else ""


def main(path):
    counts = Counter()
    for row in map(json.loads, Path(path).read_text().splitlines()):
        answers = [(each["solution"], each["is_correct"]) for each in row.values() if isinstance(each, dict)]
        known = normal_form(conclusion(row["ground_truth"]))
        counts.update(f"graded alike: {(answer_in(text, like=known) == known) == right}" for text, right in answers)
        for (one, its), (other, theirs) in combinations([*answers, (row["ground_truth"], True)], 2):
            ours, others = conclusion(one), conclusion(other)
            same = meaning_of(ours, row["question"]).is_same(meaning_of(others, row["question"]))
            counts[f"{its + theirs} of 2 right, {'joined' if same else 'apart'}"] += 1
            if same != (ours == others):
                print(f"{ours!r} and {others!r}: {'joined' if same else 'apart'}", file=sys.stderr)
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
