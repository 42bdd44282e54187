"""Extracts each method's answer to a question from its transcripts, and grades it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from meetingroom.evaluation.answers import answer_in, plurality, stated_in
from meetingroom.evaluation.comparison import Round
from meetingroom.evaluation.journal import Said, Trial
from rooms.protocol.transcript import Phase

SINGLE, CHECKED, VOTE = "single", "single with a check", "vote"
UNANIMOUS, SPLIT = "unanimous", "split"
_ANSWERING = (Phase.ANSWER, Phase.CHECK, Phase.DISCUSSION)


@dataclass(frozen=True)
class Graded:
    answer: str | None
    right: bool
    right_at_first: bool  # before the discussion, or before the other voters
    held: bool  # some seat or voter gave the right answer
    verdict: str
    firmness: str  # how sure the method says that it is, if it says
    guessed: bool  # a reply that counted had no line with its answer
    trials: Sequence[Trial]


def vote_for(scenario: str, scenarios: Sequence[str]) -> str:
    """Returns the name of the voting baseline whose cost matches that scenario's."""
    return VOTE if scenario == scenarios[0] else f"{VOTE} for {scenario}"


def grade(round_: Round) -> dict[str, Graded]:
    known, scenarios = round_.question.answer, list(round_.discussions)
    graded = {SINGLE: _vote(round_.samples[scenarios[0]][:1], known)}
    if round_.checked:
        graded[CHECKED] = _vote([round_.checked], known)
    for name, trial in round_.discussions.items():
        graded[vote_for(name, scenarios)] = _vote(round_.samples[name], known)
        graded[name] = _discussion(trial, known)
    return graded


def _discussion(trial: Trial, known: str) -> Graded:
    replies = _last_words(trial)
    answering = [each for each in trial.messages if each.phase in _ANSWERING or stated_in(each.content)]
    turns = groupby(answering, lambda each: (each.phase, each.round))
    answers = [[answer_in(_text(each), like=known) for each in turn] for _, turn in turns]
    answer = plurality(answer_in(reply, like=known) for reply in replies)
    return Graded(
        answer=answer,
        right=answer == known,
        right_at_first=bool(answers) and plurality(answers[0]) == known,
        held=answer == known or any(known in each for each in answers),
        verdict=trial.verdict,
        firmness=trial.firmness or trial.verdict,
        guessed=_guessed(replies),
        trials=[trial],
    )


def _vote(samples: Sequence[Trial], known: str) -> Graded:
    replies = ["".join(_last_words(sample)) for sample in samples]
    answers = [answer_in(reply, like=known) for reply in replies]
    return Graded(
        answer=plurality(answers),
        right=plurality(answers) == known,
        right_at_first=answers[0] == known,
        held=known in answers,
        verdict="",
        firmness="" if len(answers) == 1 else UNANIMOUS if len(set(answers)) == 1 and answers[0] else SPLIT,
        guessed=_guessed(replies),
        trials=samples,
    )


def _last_words(trial: Trial) -> list[str]:
    """Returns the texts of a trial's answer, or else of its positions. A review counts only if it states an answer."""
    if trial.conclusion:
        return [f"Answer: {trial.conclusion}"]
    said = [each for each in trial.messages if each.number in trial.concluding]
    return [_text(each) for each in said if each.phase != Phase.REVIEW or stated_in(each.content)]


def _text(said: Said) -> str:
    if said.conclusion:
        return f"Answer: {said.conclusion}"
    if said.phase == Phase.CLOSING and not stated_in(said.content):  # it begins with its answer, and cites messages
        paragraphs = (each for each in said.content.split("\n\n") if not re.fullmatch(r"#+ .*", each))
        return re.sub(r"#\d+", "", next(paragraphs, ""))
    return said.content


def _guessed(replies: Sequence[str]) -> bool:
    return not all(map(stated_in, replies))
