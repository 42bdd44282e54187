"""A deliberation whose seats check things, for the tests of what people see of evidence."""

from tests.rest import TWO_MODELS
from tests.scripted import use

TOPIC = "How many days are there from 1 February to 1 March 2028?"
PROGRAM = "from datetime import date\n\ngap = date(2028, 3, 1) - date(2028, 2, 1)\nprint(gap.days, 'days in all')"
MARKUP = "print('<b>bold</b> ``` [E1]', 'mel@corp' + '.example', 'x' * 3000, 'the' + 'end')"
REVIEW = (
    "OBJECTION: [suggestion] Say that 2028 is a leap year [E3].\n\n"
    "OBJECTION: [suggestion] The wording is stiff, see [E9].\n\nAGREED"
)


def checked_session(api, provider, **fields):
    """E1 is cited by nothing, E2 by the result and E3 by the first objection. The second cites nothing real."""
    provider.queue = [
        use("run_python", code="print('un' + 'cited')\n1 / 0"),
        use("run_python", code=PROGRAM),
        "There are 29 days [E2], as [E7] does not show. `[E2]` is how to cite it.",
        use("run_python", code=MARKUP),
        REVIEW,
    ]
    return api.run("deliberation", TOPIC, seats=TWO_MODELS, rounds=1, **fields)
