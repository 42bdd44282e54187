"""The podcast format: a host asks before each guest's turn, and signs off with the show notes."""

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.rotation import closing_or_last_words, has_run_dry, is_done
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase

HOST = Role(
    "host",
    "You ask what a curious listener would, and follow up on what was just said. You never answer a question, yours "
    "or anyone's, and you keep your own turns short.",
    closes=True,
)
GUEST = Role(
    "guest",
    "You answer the host's question at length, as one speaks: in plain paragraphs, with an example where one helps. "
    "Disagree with other guests when you do. You do not run the show, so ask no questions and hand over to nobody.",
    most=4,
    usual=2,
)

WELCOME = "Welcome the listeners, and briefly introduce the subject and the guests. Then ask {guest} one question."
ASK = (
    "Ask {guest} one question. Let it follow from what was just said: press on a claim, ask for an example, or put "
    "another guest's view to them. Do not answer it."
)
ANSWER = "Answer the host's last question, in three to five spoken paragraphs with no headings or lists."
SIGN_OFF = (
    "Sign off in two or three sentences that give the episode's main point. Then write the show notes, under short "
    "headings and in bullet points: what each guest holds; where they differ; and what to take away. Cite messages "
    "by number, like #3. Add no view of your own."
)


def _script(course: Course) -> None:
    host, guests = course.setup.having(HOST.name)[0], course.setup.having(GUEST.name)
    for round_ in range(1, course.setup.rounds + 1):
        answers = []
        for take, guest in enumerate(guests):
            task = (ASK if (round_, take) > (1, 0) else WELCOME).format(guest=guest.name)
            question = Turn(host, Phase.MODERATION, round_, task, take=take)
            asked = question.key in course.transcript.by_turn or guest.id not in course.transcript.skipped
            if asked and is_done(course.say(question)):
                return
            answers += course.in_turn([Turn(guest, Phase.DISCUSSION, round_, ANSWER, long_form=True)])
        course.end_round(round_)
        if has_run_dry(answers):
            return


def _ending(course: Course) -> None:
    course.close(course.lead(HOST), SIGN_OFF)


PODCAST = Format("podcast", (HOST, GUEST), _script, _ending, closing_or_last_words, blind_first=False)
