"""Runs each question through every method, so that any number of finished questions makes a paired comparison."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from time import monotonic

from meetingroom.evaluation.journal import Journal, Trial
from meetingroom.evaluation.questions import Question
from meetingroom.evaluation.trials import Setting, TrialFailed, run_trial
from meetingroom.lib.errors import Refusal
from meetingroom.lib.tasks import cancel_all

MOST_VOTERS, VOTERS_AT_ONCE = 100, 8
MOST_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Round:
    """Everything that was run on one question."""

    question: Question
    discussions: dict[str, Trial]  # by scenario
    samples: dict[str, list[Trial]]  # by scenario: lone answers with its tools, from each model in turn
    checked: Trial | None  # a lone answer that had to begin with a check


def is_enough(samples: Sequence[Trial], tokens: int) -> bool:
    """Whether the samples are nearer to that cost than one more would bring them."""
    spent = sum(each.tokens for each in samples)
    return bool(samples) and (spent + spent / len(samples) / 2 >= tokens or len(samples) == MOST_VOTERS)


def _surely_needed(samples: Sequence[Trial], tokens: int) -> int:
    """How many more to ask for at once: half of those that seem to be lacking, since one too many is paid for."""
    spent = sum(each.tokens for each in samples)
    lacking = (tokens - spent) * len(samples) // max(spent, 1)
    return max(min(lacking // 2, VOTERS_AT_ONCE, MOST_VOTERS - len(samples)), 1)


@dataclass
class Comparison:
    """One run of an evaluation: its questions, methods and limits, and the results so far."""

    questions: list[Question]
    models: list[str]
    settings: list[Setting]
    journal: Journal
    minutes: float | None
    usd: float | None
    on_progress: Callable[["Comparison"], None]
    rounds: dict[Question, Round] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    sessions_run: int = 0
    usd_spent: float = 0
    stopped_because: str = ""
    _failures_in_a_row: int = 0

    async def run(self, at_once: int) -> None:
        self._began, waiting = monotonic(), iter(self.questions)
        workers = [asyncio.create_task(self._work(waiting)) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel_all(workers)

    async def _work(self, waiting: Iterator[Question]) -> None:
        for question in waiting:
            if reason := self._reason_to_stop():
                self.stopped_because = reason
                return
            try:
                self.rounds[question] = await self._ask(question)
                self._failures_in_a_row = 0
            except (TrialFailed, Refusal) as failure:
                self.failures.append(str(failure))
                self._failures_in_a_row += 1
            self.on_progress(self)

    def _reason_to_stop(self) -> str:
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            return f"{MOST_FAILURES_IN_A_ROW} questions in a row failed."
        if self.minutes and monotonic() - self._began > self.minutes * 60:
            return f"The {self.minutes:g} minutes were used up."
        return f"The budget of ${self.usd:g} was used up." if self.usd and self.usd_spent >= self.usd else ""

    async def _ask(self, question: Question) -> Round:
        discussions, samples, first = {}, {}, self.settings[0]
        for setting in self.settings:
            discussions[setting.scenario.slug] = trial = await self._trial(setting, question)
            samples[setting.scenario.slug] = await self._voters(setting, question, trial.tokens)
        checked = await self._trial(first.alone(self.models[0], check_first=True), question) if first.tools else None
        return Round(question, discussions, samples, checked)

    async def _voters(self, setting: Setting, question: Question, tokens: int) -> list[Trial]:
        """Gathers lone answers up to that cost. The journal shares them among scenarios with the same tools."""
        samples: list[Trial] = []
        while not is_enough(samples, tokens):
            places = (divmod(len(samples) + each, len(self.models)) for each in range(_surely_needed(samples, tokens)))
            trials = (self._trial(setting.alone(self.models[turn]), question, take) for take, turn in places)
            for trial in await asyncio.gather(*trials, return_exceptions=True):
                if isinstance(trial, BaseException):
                    raise trial
                samples += [] if is_enough(samples, tokens) else [trial]
        return samples

    async def _trial(self, setting: Setting, question: Question, take: int = 0) -> Trial:
        if trial := self.journal.trials.get(key := setting.key(question, take)):
            return trial
        trial = await run_trial(setting, question, key, self.journal)
        self.sessions_run += 1
        self.usd_spent += trial.usd or 0
        self.on_progress(self)
        return trial
