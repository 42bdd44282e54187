"""Asks a real model a dozen counting and calendar questions, in prose and then with a check first.

    python -m tests.benchmarks.checking PROVIDER:MODEL

It uses the server at MEETINGROOM_URL, with MEETINGROOM_TOKEN, so each session can be opened afterwards.
"""

import calendar
import math
import re
import sys
from datetime import date, timedelta

import meetingroom

QUESTIONS = {
    "How many of the integers from 1 to 1000 are divisible by 4, 6 or 10?": sum(
        n % 4 == 0 or n % 6 == 0 or n % 10 == 0 for n in range(1, 1001)
    ),
    "How many days after 17 November 2023 is 9 March 2025?": (date(2025, 3, 9) - date(2023, 11, 17)).days,
    "How many prime numbers are there between 200 and 400?": sum(
        all(n % d for d in range(2, n)) for n in range(200, 401)
    ),
    "How many times does the 13th of a month fall on a Friday in the years 2030 to 2034?": sum(
        date(year, month, 13).weekday() == calendar.FRIDAY for year in range(2030, 2035) for month in range(1, 13)
    ),
    "How many times is the digit 7 written in the integers from 1 to 777?": sum(
        str(n).count("7") for n in range(1, 778)
    ),
    "On which day of the month falls the date 250 days after 14 June 2027?": (date(2027, 6, 14) + timedelta(250)).day,
    "What is the sum of the digits of 2 to the power of 50?": sum(map(int, str(2**50))),
    "How many Mondays are there from 1 January 2029 to 30 April 2029, both included?": sum(
        (date(2029, 1, 1) + timedelta(days)).weekday() == calendar.MONDAY for days in range(120)
    ),
    "How many integers from 1 to 500 have digits that add up to 11?": sum(
        sum(map(int, str(n))) == 11 for n in range(1, 501)
    ),
    "How many leap years are there from 1890 to 2110?": calendar.leapdays(1890, 2111),
    "How many positive divisors does 5040 have?": sum(5040 % d == 0 for d in range(1, 5041)),
    "How many integers from 1 to 300 share no factor with 84?": sum(math.gcd(n, 84) == 1 for n in range(1, 301)),
}
BRIEF = "Be brief. End with a line that has `Answer:` and the number."
WAYS = {"With a check first": {"check_first": True}, "In prose": {}}


def answer_in(reply):
    text = re.sub(r"\[E\d+\]|(?<=\d),(?=\d{3})", "", reply or "")
    numbers = re.findall(r"Answer\W*(\d+)", text) or re.findall(r"\d+", text)
    return int(numbers[-1]) if numbers else None


def score(model, fields):
    right = 0
    for question, answer in QUESTIONS.items():
        session = meetingroom.Client().run(
            "single", question, brief=BRIEF, model=model, effort="none", max_output_tokens=600, extract=False, **fields
        )
        given = answer_in(session.result)
        right += given == answer
        print(f"{session.id} {given} for {answer}: {question}", file=sys.stderr, flush=True)
    return right


if __name__ == "__main__":
    for way, fields in WAYS.items():
        print(f"{way}: {score(sys.argv[1], fields)} of {len(QUESTIONS)}", flush=True)
