"""The typed forms of reviews, ballots and answers. A form is stored with its message; the rules read nothing else."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from enum import StrEnum

from rooms.protocol.citations import Citation, not_found, unlinked
from rooms.protocol.meanings import Meaning
from rooms.protocol.rankings import ranking_in_words
from rooms.protocol.references import Reference


class FormKind(StrEnum):
    """The kind of form that a turn's reply must fill in: a review, a ballot or an answer."""

    REVIEW = "review"
    BALLOT = "ballot"
    ANSWER = "answer"


class Source(StrEnum):
    """Where a form's values came from."""

    MARKERS = "markers"
    TYPED = "typed"  # an agent's arguments, or a person's controls
    SECOND_CALL = "second_call"
    NONE = "none"  # no form could be had, so this one accepts nothing and ranks nothing


class Severity(StrEnum):
    BLOCKER = "blocker"
    SUGGESTION = "suggestion"


class Resolution(StrEnum):
    FIXED = "fixed"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class RaisedObjection:
    """An objection, as its review put it."""

    title: str
    detail: str  # all of it but the fix, the title included
    severity: Severity = Severity.BLOCKER
    fix: str = ""
    citations: tuple[Citation, ...] = ()  # in the detail
    line: int | None = None  # of its marker in the message
    evidence: tuple[Reference, ...] = ()  # in the detail
    checked_before: bool = False  # it was carried over from a review in which evidence backed it

    @property
    def blocks(self) -> bool:
        return self.severity is Severity.BLOCKER

    @property
    def place(self) -> Citation | None:
        """The main citation of a file: the first with a quote, or else the first."""
        of_files = [each for each in self.citations if not each.is_of_a_web_page]
        return next((each for each in of_files if each.quote), next(iter(of_files), None))

    def without_files(self, files: Container[int] | None = None) -> "RaisedObjection":
        return replace(self, citations=unlinked(self.citations, files))

    @property
    def backed_by(self) -> list[str]:
        """The ids of the evidence that it cites, and that exists."""
        return [each.id for each in self.evidence if each.found]

    @property
    def unfound(self) -> list[str]:
        """The cited places whose quotes are not in the files."""
        return not_found(self.citations)


@dataclass(frozen=True)
class Closing:
    """A reviewer's closing of one of its earlier objections."""

    objection: int
    resolution: Resolution | None = None  # release 0.1.0 did not record it


@dataclass(frozen=True)
class ReviewForm:
    accepts: bool
    objections: tuple[RaisedObjection, ...] = ()
    closes: tuple[Closing, ...] = ()
    source: Source = Source.MARKERS


@dataclass(frozen=True)
class BallotForm:
    ranking: tuple[str, ...]  # the letters of the voter's own paper; empty for an abstention
    reason: str = ""
    source: Source = Source.MARKERS
    ranked: tuple[str, ...] = ()  # what those letters stood for, in a few words

    @property
    def in_words(self) -> str:
        return ranking_in_words(self.ranking, self.ranked)


@dataclass(frozen=True)
class AnswerForm:
    conclusion: str
    source: Source = Source.MARKERS
    meaning: Meaning = field(default_factory=Meaning)


Form = ReviewForm | BallotForm | AnswerForm


@dataclass(frozen=True)
class SecondCall:
    """The request to fill in the form, for a reply whose markers left a doubt."""

    doubt: str
    rejected: bool = False  # by a marker, if only in a part that was cut. No form can undo that
    reply: str | None = None  # None until it has been made; empty if it failed
    tokens: int = 0
    usd: float | None = None


@dataclass(frozen=True)
class Defence:
    """A response to one objection."""

    objection: int
    text: str
    citations: tuple[Citation, ...] = ()
