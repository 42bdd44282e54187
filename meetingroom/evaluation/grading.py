"""Extracts each method's answer to a question from its transcripts, and grades it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from meetingroom.evaluation.answers import answer_in, plurality, stated_in
from meetingroom.evaluation.comparison import Round, voters_for
from meetingroom.evaluation.journal import Trial
from rooms.protocol.transcript import Phase

SINGLE, VOTE = "single", "vote"
_ANSWERING = (Phase.ANSWER, Phase.DISCUSSION)


@dataclass(frozen=True)
class Graded:
    answer: str | None
    right: bool
    right_at_first: bool  # before the discussion, or before the other voters
    verdict: str
    guessed: bool  # a reply that counted had no line with its answer
    trials: Sequence[Trial]


def vote_for(scenario: str, scenarios: Sequence[str]) -> str:
    """Returns the name of the voting baseline whose cost matches that scenario's."""
    return VOTE if scenario == scenarios[0] else f"{VOTE} for {scenario}"


def grade(round_: Round) -> dict[str, Graded]:
    known, scenarios = round_.question.answer, list(round_.discussions)
    graded = {SINGLE: _vote(round_.samples[:1], known)}
    for name, trial in round_.discussions.items():
        graded[vote_for(name, scenarios)] = _vote(round_.samples[: voters_for(round_.samples, trial.tokens)], known)
        replies = _last_words(trial)
        answer = plurality(answer_in(reply, like=known) for reply in replies)
        first = plurality(answer_in(reply, like=known) for reply in _first_words(trial))
        graded[name] = Graded(answer, answer == known, first == known, trial.verdict, _guessed(replies), [trial])
    return graded


def _vote(samples: Sequence[Trial], known: str) -> Graded:
    replies = ["".join(_last_words(sample)) for sample in samples]
    answers = [answer_in(reply, like=known) for reply in replies]
    return Graded(plurality(answers), plurality(answers) == known, answers[0] == known, "", _guessed(replies), samples)


def _last_words(trial: Trial) -> list[str]:
    """Returns the texts of a trial's answer, or else of its positions. A review counts only if it states an answer."""
    said = [each for each in trial.messages if each.number in trial.concluding]
    return [each.content for each in said if each.phase != Phase.REVIEW or stated_in(each.content)]


def _first_words(trial: Trial) -> list[str]:
    answering = (each for each in trial.messages if each.phase in _ANSWERING or stated_in(each.content))
    return next(
        ([each.content for each in turn] for _, turn in groupby(answering, lambda each: (each.phase, each.round))), []
    )


def _guessed(replies: Sequence[str]) -> bool:
    return not all(map(stated_in, replies))
