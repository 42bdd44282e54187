from rooms.protocol.course import Format
from rooms.protocol.formats.brainstorm import BRAINSTORM
from rooms.protocol.formats.code_review import CODE_REVIEW
from rooms.protocol.formats.collaboration import COLLABORATION
from rooms.protocol.formats.council import COUNCIL
from rooms.protocol.formats.debate import DEBATE
from rooms.protocol.formats.deliberation import DELIBERATION
from rooms.protocol.formats.podcast import PODCAST
from rooms.protocol.formats.roundtable import ROUNDTABLE
from rooms.protocol.formats.single import SINGLE
from rooms.protocol.steps import Step
from rooms.protocol.transcript import Setup, Transcript

FORMATS: dict[str, Format] = {
    each.name: each
    for each in (ROUNDTABLE, DEBATE, DELIBERATION, CODE_REVIEW, PODCAST, COLLABORATION, BRAINSTORM, COUNCIL, SINGLE)
}


def next_step(setup: Setup, transcript: Transcript) -> Step:
    return FORMATS[setup.format].next_step(setup, transcript)
