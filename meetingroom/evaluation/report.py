"""The figures of an evaluation. Their names are those of its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from meetingroom.evaluation.comparison import Comparison
from meetingroom.evaluation.grading import CHECKED, SINGLE, UNANIMOUS, Graded, grade, vote_for
from meetingroom.evaluation.statistics import Difference, paired, wilson
from rooms.protocol.standing import Firmness
from rooms.protocol.steps import Verdict

_DEGREES = (UNANIMOUS, *Verdict, *Firmness)


@dataclass(frozen=True)
class Share:
    """So many of so many questions, with the 95% interval of that share."""

    count: int
    of: int
    interval: tuple[float, float]

    @classmethod
    def among(cls, cases: Sequence[bool]) -> "Share":
        return cls(sum(cases), len(cases), wilson(sum(cases), len(cases)) if cases else (0, 1))

    def __str__(self) -> str:
        return "{} of {} ({:.0%}–{:.0%})".format(self.count, self.of, *self.interval) if self.of else "no case"


@dataclass(frozen=True)
class Method:
    """One method's accuracy and costs. Costs are for one question, on average."""

    name: str
    accuracy: float
    interval: tuple[float, float]
    right: int
    unanswered: int
    guessed: int
    sessions: float
    tokens: float
    usd: float | None
    seconds: float
    right_to_wrong: int
    wrong_to_right: int
    agreed: int | None  # None for a method with no verdict
    agreed_but_wrong: int | None
    lost: Share | None  # of the questions on which a seat or a voter was right. None for one model
    right_by_firmness: dict[str, Share]


@dataclass(frozen=True)
class Finding(Difference):
    """The comparison of two methods, with a sentence that states it."""

    method: str
    against: str
    sentence: str


@dataclass(frozen=True)
class Row:
    question: str
    answer: str
    answers: dict[str, str | None]  # by method


@dataclass(frozen=True)
class Report:
    methods: list[Method]
    comparisons: list[Finding]
    models: list[str]
    tools: dict[str, tuple[str, ...]]  # by scenario
    questions: int
    remarks: list[str]
    rows: list[Row]


def report_of(run: Comparison) -> Report:
    rounds = [run.rounds[question] for question in run.questions if question in run.rounds]
    grades = [grade(each) for each in rounds]
    by_method = {name: [each[name] for each in grades] for name in grades[0]}
    scenarios, pairs = list(rounds[0].discussions), []
    for name in scenarios:
        pairs += [(name, vote_for(name, scenarios)), (name, SINGLE), (vote_for(name, scenarios), SINGLE)]
    if CHECKED in by_method:
        pairs += [(scenarios[0], CHECKED), (CHECKED, SINGLE)]
    return Report(
        methods=[_method(name, graded) for name, graded in by_method.items()],
        comparisons=[_finding(*pair, by_method) for pair in pairs],
        models=run.models,
        tools={each.scenario.slug: each.tools for each in run.settings},
        questions=len(rounds),
        remarks=_remarks(run),
        rows=[
            Row(each.question.text, each.question.answer, {name: graded.answer for name, graded in by_name.items()})
            for each, by_name in zip(rounds, grades, strict=True)
        ],
    )


def _method(name: str, graded: Sequence[Graded]) -> Method:
    right, total = sum(each.right for each in graded), len(graded)
    trials = [trial for each in graded for trial in each.trials]
    prices = [trial.usd for trial in trials if trial.usd is not None]
    agreed, has_verdicts = (
        [each for each in graded if each.verdict == Verdict.AGREED],
        any(each.verdict for each in graded),
    )
    return Method(
        name=name,
        accuracy=right / total,
        interval=wilson(right, total),
        right=right,
        unanswered=sum(each.answer is None for each in graded),
        guessed=sum(each.guessed for each in graded),
        sessions=fmean(len(each.trials) for each in graded),
        tokens=sum(trial.tokens for trial in trials) / total,
        usd=sum(prices) / total if len(prices) == len(trials) else None,
        seconds=sum(trial.seconds for trial in trials) / total,
        right_to_wrong=sum(each.right_at_first and not each.right for each in graded),
        wrong_to_right=sum(each.right and not each.right_at_first for each in graded),
        agreed=len(agreed) if has_verdicts else None,
        agreed_but_wrong=sum(not each.right for each in agreed) if has_verdicts else None,
        lost=None if name in (SINGLE, CHECKED) else Share.among([not each.right for each in graded if each.held]),
        right_by_firmness={
            firmness: Share.among([each.right for each in graded if each.firmness == firmness])
            for firmness in sorted({each.firmness for each in graded} - {""}, key=_DEGREES.index)
        },
    )


def _finding(method: str, against: str, by_method: dict[str, list[Graded]]) -> Finding:
    pairs = [(ours.right, theirs.right) for ours, theirs in zip(by_method[method], by_method[against], strict=True)]
    found = paired(pairs.count((True, False)), pairs.count((False, True)), len(pairs))
    low, high = found.interval
    figures = f"{found.difference * 100:+.0f} points, with a 95% interval of {low * 100:+.0f} to {high * 100:+.0f}"
    if found.within_noise:
        sentence = f"The difference between {method} and {against} is within noise: {figures}."
    else:
        sentence = f"{method} did {'better' if found.difference > 0 else 'worse'} than {against}: {figures}."
    return Finding(**vars(found), method=method, against=against, sentence=sentence)


def _remarks(run: Comparison) -> list[str]:
    remarks = []
    if len(run.rounds) < len(run.questions):
        remarks.append(
            f"{len(run.rounds):,} of {len(run.questions):,} questions are done. {run.stopped_because}".strip()
        )
    if run.failures:
        remarks.append(f"{len(run.failures):,} failed, and count for no method. The last error: {run.failures[-1]}")
    return remarks
