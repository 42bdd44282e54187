"""Writes counting and calendar questions for `meetingroom eval`, in turn with those of another file.

    python -m tests.benchmarks.questions SEED HOW_MANY [OTHERS.jsonl [FIRST]] > questions.jsonl

A program works out each answer, and the same seed gives the same questions.
"""

import calendar
import json
import math
import random
import sys
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path


def divisible(chance):
    top, (a, b, c) = chance.randrange(600, 2000), sorted(chance.sample([4, 6, 9, 10, 14, 15, 21], 3))
    count = sum(not (n % a and n % b and n % c) for n in range(1, top + 1))
    return f"How many of the integers from 1 to {top} are divisible by {a}, {b} or {c}?", count


def days_between(chance):
    first = _a_day(chance)
    last = first + timedelta(days := chance.randrange(200, 1500))
    return f"How many days after {_written(first)} is {_written(last)}?", days


def digit_sum(chance):
    top, total = chance.randrange(300, 1500), chance.randrange(8, 17)
    count = sum(sum(map(int, str(n))) == total for n in range(1, top + 1))
    return f"How many integers from 1 to {top} have digits that add up to {total}?", count


def weekdays(chance):
    first, days, weekday = _a_day(chance), chance.randrange(80, 500), chance.randrange(7)
    count = sum((first + timedelta(each)).weekday() == weekday for each in range(days + 1))
    span = f"from {_written(first)} to {_written(first + timedelta(days))}, both included"
    return f"How many {calendar.day_name[weekday]}s are there {span}?", count


def digits_written(chance):
    top, digit = chance.randrange(250, 1200), chance.randrange(1, 10)
    count = sum(str(n).count(str(digit)) for n in range(1, top + 1))
    return f"How many times is the digit {digit} written in the integers from 1 to {top}?", count


def day_of_the_month(chance):
    first, days = _a_day(chance), chance.randrange(100, 900)
    return f"On which day of the month falls the date {days} days after {_written(first)}?", (
        first + timedelta(days)
    ).day


def coprime(chance):
    top, other = chance.randrange(200, 900), chance.choice([60, 66, 70, 84, 90, 105])
    count = sum(math.gcd(n, other) == 1 for n in range(1, top + 1))
    return f"How many integers from 1 to {top} share no prime factor with {other}?", count


def months(chance):
    year, years, day, weekday = (chance.randrange(*each) for each in ((2028, 2060), (4, 10), (1, 29), (0, 7)))
    days = (date(each, month, day) for each in range(year, year + years + 1) for month in range(1, 13))
    when = f"from January {year} to December {year + years} does day {day} of the month"
    count = sum(each.weekday() == weekday for each in days)
    return f"In how many months {when} fall on a {calendar.day_name[weekday]}?", count


KINDS = (divisible, days_between, digit_sum, weekdays, digits_written, day_of_the_month, coprime, months)


def _a_day(chance):
    return date(2020, 1, 1) + timedelta(chance.randrange(5000))


def _written(day):
    return f"{day.day} {day:%B %Y}"


def main(seed, how_many, others=None, first=1):
    chance, lines = (
        random.Random(int(seed)),
        iter(Path(others).read_text().splitlines()[int(first) - 1 :] if others else ()),
    )
    for kind in islice(cycle(KINDS), int(how_many)):
        question, answer = kind(chance)
        print(json.dumps({"question": question, "answer": answer}), *islice(lines, 1), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
