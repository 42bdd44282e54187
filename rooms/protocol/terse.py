"""The prompt of a very small model, which recites rules, imitates labels, and joins whichever side it has read most."""

from rooms.protocol.briefing import circumstances, duty, history
from rooms.protocol.prompts import Prompt, noting_the_forgotten, require_fit, sealed_prompt, with_fitting_history
from rooms.protocol.sides import FOR_AND_AGAINST
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Setup, Transcript


def build_terse_prompt(setup: Setup, transcript: Transcript, turn: Turn, *, room: int) -> Prompt:
    """Builds a very small model's prompt as one message: the question, each other seat's last words, and the task."""
    seat, posted, remembered = turn.seat, transcript.posted, with_fitting_history(setup, room // 2)
    system = f"You are the {seat.title} in a discussion. {duty(setup, seat).partition('. ')[0]}. {setup.tone}".strip()
    system = f"{system} {circumstances(setup)}".strip()
    if turn.sealed:
        return sealed_prompt(remembered, transcript, turn, system, room)
    talk = [(n, message) for n, message in posted.items() if message.phase is not Phase.BALLOT and n not in turn.hidden]
    latest = {message.seat: number for number, message in talk if message.seat != seat.id}
    opens = seat.side and turn.phase is Phase.DISCUSSION and turn.round == 1
    shown = sorted({*(() if opens else latest.values()), *filter(None, turn.pinned), *transcript.from_boss})
    said = [f'{_speaker(setup, turn, posted[n].seat)} said: "{" ".join(posted[n].content.split())}"' for n in shown]
    task, earlier = turn.task if turn.reask else f"{turn.task} {_manner(turn)}", transcript.by_turn.get(turn.key)
    first, *rest = [earlier.task, earlier.content, task] if earlier else [task]
    parts = [
        history(remembered),
        f"The question: {setup.topic}",
        setup.brief,
        setup.files,
        *said,
        first,
    ]
    prompt = Prompt(
        system,
        ("\n\n".join(filter(None, parts)), *rest),
        task,
        len(posted),
        dropped=tuple(number for number, _ in talk if number not in shown),
    )
    return noting_the_forgotten(require_fit(prompt, room), setup, remembered)


def _speaker(setup: Setup, turn: Turn, seat_id: int) -> str:
    if not seat_id:
        return "The Boss"
    if seat_id == turn.seat.id:
        return "You"
    return "Your opponent" if turn.seat.side and setup.seat(seat_id).side else f"The {setup.seat(seat_id).title}"


def _manner(turn: Turn) -> str:
    if turn.form or turn.phase in (Phase.IDEAS, Phase.MERGE):
        return "Be brief."
    length = "Reply in one paragraph." if turn.long_form else "Reply in two sentences."
    if not (side := turn.seat.side):
        return length
    # Its own first words hold it to its side better than any instruction.
    answer = dict(zip(FOR_AND_AGAINST, ("Yes", "No"), strict=True)).get(side, f"I choose {side}")
    return f'{length} Begin with the words "{answer}, because".'
