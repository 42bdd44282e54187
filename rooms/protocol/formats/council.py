"""The council format: blind answers, a check of the point that divides them, a ballot on positions, and a chair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rooms.protocol import former_council
from rooms.protocol.ballots import abstentions, anonymised, shuffled
from rooms.protocol.council_count import BALLOT_ROUND, Count, candidates_of
from rooms.protocol.course import Course, Format, Role
from rooms.protocol.forms import BallotForm, FormKind
from rooms.protocol.lines import quote
from rooms.protocol.lone_chair import answer_alone, lone_answer
from rooms.protocol.positions import held, joinable, list_positions
from rooms.protocol.standing import Standing, lead_of, notices_about, positions_of, unheard
from rooms.protocol.steps import CONCLUDE, HOW_TO_WRITE, Conclusion, Turn
from rooms.protocol.tallies import Tally
from rooms.protocol.transcript import Phase, Seat
from rooms.protocol.ways import checks_of, deal_ways, must_check

CHAIR = Role(
    "chair",
    "You write the council's answer from all that its members found. You cast no vote, and you report the minority as "
    "fairly as the majority.",
    persona="moderator",
    closes=True,
)
MEMBER = Role(
    "member",
    "You work the question out for yourself. You judge an answer by whether it is right, not by how sure or how long "
    "it is.",
    fewest=3,
    most=6,
    usual=3,
    votes=True,
)

ANSWER = "{way} Others will read it without your name, so do not say who you are."
JOIN = """\
The members concluded:
{positions}

Do any of these say the same thing in other words? Leave apart all that differ in a fact, a figure or what they would \
have the team do."""
HOW_TO_JOIN = (
    'For each group that is the same, write one line that begins with "MERGE: " and lists its ids, separated by '
    'commas. If there is none, write only "They differ."'
)
CHECK = """\
The first answers differ. Here is each conclusion with one case for it, in no order.{blind}

{positions}

Find the one point that decides between them, and check it{with_a_tool}. All of them may be wrong, so copy none. Say \
which step went wrong, and work the question out again in your own words. Name no seat."""
BLIND = " You are not told who holds which, or how many do."  # a person can read the transcript
AGAIN = """\
The Boss has written since the first answers were begun. They came to this:

{positions}

Answer the question again, with what the Boss said in mind. Name no seat."""
WITH_A_TOOL = " with a tool, by a method of your own"
KEEP_THE_WORDS = " If it is one of those above, word it the same."
CRITERION = "Rank these answers by whether they are right, and then by how useful. Evidence outweighs argument."
WRITE_UP = "Write the answer for a reader who missed the session. Begin with it, in one or two sentences. "
AGREED = WRITE_UP + "Then give the reason that decides it{and_the_error}, in a few lines."
SPLIT = WRITE_UP + "Then, in a few lines each: the reason that decides it, and the minority's best point."
HOW_TO_CLOSE = (
    " Cite messages like #3. Do not list who holds what: code adds that. You may depart from the count only if "
    "evidence shows it to be wrong, and you must then cite that evidence."
)
HOW_TO_ADOPT = 'End with one line that begins with "Answer:" and holds the conclusion, copied as it stands above.'


def _script(course: Course) -> None:
    members = course.setup.having(MEMBER.name)
    turns = list(_first_turns(members))
    course.blind(turns) if course.setup.blind_first else course.in_turn(turns)
    if former_council.is_former(course.setup):
        former_council.hold_ballots(course, members, CRITERION)
        return
    if _still_differ(course, 1) or _must_hear_the_boss(course):
        course.blind(_checking_turns(course, members))
        if _still_differ(course, 2):
            _count(course).ballot.hold(members, CRITERION)


def _first_turns(members: Sequence[Seat]) -> Iterator[Turn]:
    for seat, way in zip(members, deal_ways(members).values(), strict=True):
        task = ANSWER.format(way=way.task) + CONCLUDE
        yield Turn(seat, Phase.ANSWER, 1, task, form=FormKind.ANSWER, barred=way.barred, check_first=way.check_first)


def _still_differ(course: Course, round_: int) -> bool:
    """Ends a round of answers. The chair is first asked about any conclusions that may differ in wording alone."""
    positions, chair = list_positions(course.transcript, round_, joined=False), course.lead(CHAIR)
    if chair and len(held(positions)) > 1 and (asked := list(joinable(positions, round_))):
        lines = tuple(f"{each.id}: {each.conclusion}" for each in asked)
        task = JOIN.format(positions=quote("\n\n".join(lines))) + HOW_TO_WRITE + HOW_TO_JOIN
        course.say(Turn(chair, Phase.MERGE, round_, task, sealed=True, choices=lines, barred=chair.tools))
    course.end_round(round_)
    return len(held(list_positions(course.transcript, round_))) > 1


def _must_hear_the_boss(course: Course) -> bool:
    """Whether members who agree answered before a Boss message, and there is still time to ask them again."""
    phases = {each.phase for each in course.transcript.messages}
    late = unheard(list_positions(course.transcript, 1), course.transcript)
    return Phase.CHECK in phases or (bool(late) and Phase.CLOSING not in phases)


def _checking_turns(course: Course, members: Sequence[Seat]) -> Iterator[Turn]:
    setup, candidates = course.setup, candidates_of(held(list_positions(course.transcript, 1)))
    for seat in members:
        paper, can_check = shuffled(candidates, setup, 2, seat.id), bool(checks_of(seat))
        cases = "\n\n".join(quote(anonymised(each.text, setup)) for each in paper)
        blanks = {"positions": cases, "with_a_tool": WITH_A_TOOL * can_check, "blind": BLIND * (seat.kind != "human")}
        task = (CHECK if paper[1:] else AGAIN).format(**blanks) + CONCLUDE + KEEP_THE_WORDS
        choices = tuple(each.name for each in paper if each.name)
        yield Turn(
            seat, Phase.CHECK, 2, task, form=FormKind.ANSWER, sealed=True, choices=choices, check_first=must_check(seat)
        )


def _ending(course: Course) -> None:
    count, chair = _count(course).before_the_closing, course.lead(CHAIR)
    if former_council.is_former(course.setup):
        course.close(chair, f"The votes:\n{quote(former_council.appendix(course) or 'None was counted.')}\n\n{SPLIT}")
    elif chair and (standing := count.standing()):
        is_agreed = len(standing.positions) == 1
        write_up = AGREED.format(and_the_error=", and where the others went wrong" * bool(standing.abandoned))
        parts = [*_ballots(course), _the_count(standing), (write_up if is_agreed else SPLIT) + HOW_TO_CLOSE]
        task = "\n\n".join(parts) + HOW_TO_WRITE + HOW_TO_ADOPT
        turn = Turn(chair, Phase.CLOSING, course.transcript.last_round, task, form=FormKind.ANSWER, long_form=True)
        course.say(replace(turn, choices=count.choices, may_lack_its_form=is_agreed))
    else:
        answer_alone(course, chair)


def _ballots(course: Course) -> Iterator[str]:
    """Yields each ballot with its reasons, which other prompts leave out, and with what its letters stood for."""
    for ballot in course.transcript.posted_in(Phase.BALLOT):
        if isinstance(form := ballot.marks.form, BallotForm):
            said = f"Its ranking: {form.in_words or 'none'}\n\n{form.reason}".strip()
            yield f"[#{ballot.number}] The ballot of {course.setup.author_of(ballot).name}:\n{quote(said)}"


def _the_count(standing: Standing) -> str:
    lines = []
    for each in standing.positions:
        points = standing.points_of(each)
        facts = f"held in {', '.join(f'#{one.number}' for one in each.held)}" + f"; points: {points}" * (
            points is not None
        )
        lines.append(f"{each.conclusion}\n({facts})")
    heading = "The members' conclusion" if len(lines) == 1 else "The count, with the leading conclusion first"
    return f"{heading}:\n" + quote("\n\n".join(lines))


def _conclude(course: Course) -> Conclusion:
    count = _count(course)
    notices = tuple(dict.fromkeys(notice for tally in _tallies(course) for notice in abstentions(course, tally)))
    if former_council.is_former(course.setup):
        last_answers = () if count.closing else former_council.last_answers(course)
        return Conclusion(count.closing, last_answers, appendix=former_council.appendix(course), notices=notices)
    if not (standing := count.standing()):
        return lone_answer(course)
    answer = count.closing
    notices += tuple(notices_about(standing.positions, course.setup, course.transcript))
    if answer and count.is_set_aside:
        notices += (
            f"The chair's conclusion, “{answer.answer.conclusion}”, is not the one that leads, and it cited no "
            f"evidence. So its write-up (#{answer.number}) is not the answer.",
        )
    elif answer and answer.marks.second_call and not answer.answer.conclusion:
        notices += ("The chair's write-up gave no conclusion that could be read, so the answer is the count's.",)
    if not answer or count.is_set_aside:
        answer = count.adopted.best_case if count.adopted else None
    cases = () if answer else tuple(each.best_case for each in standing.positions)
    return Conclusion(
        answer, cases, appendix=positions_of(standing, course.setup), notices=notices, lead=lead_of(standing)
    )


def _count(course: Course) -> Count:
    return Count(course, len(course.setup.having(MEMBER.name)))


def _standing(course: Course) -> Standing | None:
    return None if former_council.is_former(course.setup) else _count(course).standing()


def _tallies(course: Course) -> list[Tally]:
    if former_council.is_former(course.setup):
        return former_council.tallies(course)
    return [tally] if (tally := _count(course).tally) else []


COUNCIL = Format(
    "council",
    (CHAIR, MEMBER),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    computes=True,
    tallies=_tallies,
    standing=_standing,
    fixed_rounds=BALLOT_ROUND,
    ends="The chair writes the answer once the members agree, at once or after a check, or else after a ballot.",
)
