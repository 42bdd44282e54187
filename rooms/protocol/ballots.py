"""Secret ballots: candidates without authors, in an order of each voter's own, and a Borda count made by code."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import count, islice, product
from string import ascii_uppercase

from rooms.protocol.course import Course
from rooms.protocol.forms import BallotForm, FormKind
from rooms.protocol.lines import one_line, quote
from rooms.protocol.rankings import how_many_to_rank, is_a_ranking
from rooms.protocol.steps import HOW_TO_WRITE, Turn
from rooms.protocol.tallies import Candidate, Placing, Tally
from rooms.protocol.transcript import Message, Phase, Seat, Setup

LONGEST_NAME = 80
TASK = """\
{criterion} Their authors are hidden and their order means nothing. If you know one as your own, judge it like the \
others{own_vote}.

{candidates}

Rank {how_many} of them, best first."""
HOW_TO_RANK = (
    'Give your reasons in a few sentences. Then end with one line: "RANKING: " and the letters, each once, separated '
    "by commas."
)


@dataclass(frozen=True)
class Ballot:
    """A secret ballot on some candidates in one round. Call `hold` in a format's script, and `tally` for the result."""

    course: Course
    round: int
    candidates: Sequence[Candidate]

    def hold(self, voters: Sequence[Seat], criterion: str) -> None:
        """Has each voter rank the candidates by `criterion`, in a blind round. Does nothing with fewer than two.

        Each voter sees them without authors, in an order of its own.
        """
        if len(self.candidates) < 2:
            return
        letters = tuple(_letters(len(self.candidates)))

        setup, own_vote = (
            self.course.setup,
            ": your vote for it is not counted" * any(each.author for each in self.candidates),
        )

        def turn(seat: Seat) -> Turn:
            paper = self._paper(seat.id)
            shown = (f"Candidate {letter}:\n{quote(anonymised(each.text, setup))}" for letter, each in paper.items())
            how_many = how_many_to_rank(letters)
            task = TASK.format(criterion=criterion, own_vote=own_vote, candidates="\n\n".join(shown), how_many=how_many)
            names = tuple(anonymised(each.name or _first_words(each.text), setup) for each in paper.values())
            task += HOW_TO_WRITE + HOW_TO_RANK
            return Turn(
                seat, Phase.BALLOT, self.round, task, form=FormKind.BALLOT, sealed=True, letters=letters, choices=names
            )

        self.course.blind(map(turn, voters))

    def tally(self) -> Tally | None:
        """Returns the Borda count, which ignores a vote for the voter's own candidate. None until the ballot closes."""
        rankings = {
            ballot.seat: tuple(each for each in self._read(ballot) if each.author != ballot.seat)
            for ballot in self.course.transcript.posted_in(Phase.BALLOT, self.round)
        }
        if not rankings:
            return None
        points: Counter[str] = Counter()
        for ranking in rankings.values():
            points.update({each.label: len(self.candidates) - place for place, each in enumerate(ranking, 1)})
        firsts = Counter(ranking[0].label for ranking in rankings.values() if ranking)
        ordered = sorted(self.candidates, key=lambda each: -points[each.label])
        scores = [points[each.label] for each in ordered]
        standings = (
            Placing(each, scores.index(score) + 1, scores.count(score) > 1, score, firsts[each.label])
            for each, score in zip(ordered, scores, strict=True)
        )
        return Tally(self.round, tuple(standings), rankings)

    def _paper(self, voter: int) -> dict[str, Candidate]:
        """Returns one voter's candidates by letter."""
        candidates = shuffled(self.candidates, self.course.setup, self.round, voter)
        return dict(zip(_letters(len(candidates)), candidates, strict=True))

    def _read(self, ballot: Message) -> list[Candidate]:
        paper, form = self._paper(ballot.seat), ballot.marks.form
        ranking = form.ranking if isinstance(form, BallotForm) else ()
        return [paper[letter] for letter in ranking] if is_a_ranking(ranking, list(paper)) else []


def shuffled(candidates: Sequence[Candidate], setup: Setup, round_: int, seat: int) -> list[Candidate]:
    """Returns the candidates in an order of that seat's own, which is the same at every replay."""
    position = setup.seats.index(setup.seat(seat))  # unlike its id, the same in a fork
    return sorted(
        candidates, key=lambda each: sha256(f"{setup.seed} {round_} {position} {each.label}".encode()).digest()
    )


def anonymised(text: str, setup: Setup) -> str:
    """Takes out the seats' names, but not one that the question is about, as in "Codex or OpenCode?"."""
    names = "|".join(re.escape(seat.name) for seat in setup.seats if seat.name not in setup.topic) or "(?!)"
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", "[a seat]", text)


def abstentions(course: Course, tally: Tally) -> tuple[str, ...]:
    """Returns a notice for each voter whose ranking was not counted."""
    ballots = {each.seat: each for each in course.transcript.posted_in(Phase.BALLOT) if each.round == tally.round}
    voters = (voter for voter, ranking in tally.rankings.items() if not ranking)
    seats = (course.setup.author_of(ballots[each]) if each in ballots else course.setup.seat(each) for each in voters)
    return tuple(f"{seat.name} gave no ranking that could be counted, and abstained." for seat in seats)


def listed(standings: Sequence[Placing], describe: dict[str, str]) -> str:
    """Formats the placings as a Markdown list. `describe` has a line for each candidate's label."""
    return "\n".join(
        f"- **{'Tied for place' if each.tied else 'Place'} {each.place}:** {describe[each.candidate.label]} "
        f"({each.points} point{'s' * (each.points != 1)}, first on {each.firsts} ballot{'s' * (each.firsts != 1)})"
        for each in standings
    )


def _letters(how_many: int) -> list[str]:
    names = ("".join(each) for length in count(1) for each in product(ascii_uppercase, repeat=length))
    return list(islice(names, how_many))


def _first_words(text: str) -> str:
    words = one_line(text[: 10 * LONGEST_NAME])
    return words if len(words) <= LONGEST_NAME else f"{words[: LONGEST_NAME - 1]}…"
