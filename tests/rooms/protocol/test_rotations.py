import pytest

from rooms.protocol.sides import sides_in
from tests.rooms.protocol.playing import SKIP, Play, set_up


def rounds(seats, *numbers):
    return [(seat, "discussion", number) for number in numbers for seat in seats]


def test_a_roundtable_opens_goes_round_three_times_and_closes():
    play = Play(set_up("roundtable"))

    assert play.course == [(1, "opening", 0), *rounds([2, 3, 4], 1, 2, 3), (1, "closing", 3)]
    assert play.outcome.result == play.transcript.posted[11].content
    assert play.verdict is None


@pytest.mark.parametrize(("blind_first", "seen"), [(True, [1, 1, 1, 4, 5]), (False, [1, 2, 3, 4, 5])])
def test_only_the_first_round_is_blind(blind_first, seen):
    play = Play(set_up("roundtable", blind_first=blind_first), pick=lambda turns: turns[-1])

    assert play.course[1:4] == rounds([2, 3, 4], 1)
    assert [message.seen for message in play.transcript.messages[1:6]] == seen


def test_a_debate_without_a_moderator_ends_with_each_sides_last_statement():
    play = Play(set_up("debate"))

    assert play.course == rounds([1, 2], 1, 2, 3)
    assert play.outcome.positions == (5, 6)


def test_a_debates_moderator_speaks_between_the_rounds():
    play = Play(set_up("debate", ["moderator", "debater", "debater"], rounds=2))

    middle = [*rounds([2, 3], 1), (1, "moderation", 1), *rounds([2, 3], 2)]
    assert play.course == [(1, "opening", 0), *middle, (1, "closing", 2)]
    assert play.outcome.answer == 7


def test_seats_that_trade_the_same_thanks_move_to_the_closing_turn():
    thanks = "Thank you, I fully agree with everything that has been said here today"
    play = Play(set_up("roundtable", rounds=50), lambda turn: turn.round and f"{thanks}{'!' * turn.round}")

    assert play.course[-1] == (1, "closing", 2)


@pytest.mark.parametrize(("done", "last_round"), [({2, 3, 4}, 1), ({2, 3}, 3), ({1}, 0)])
def test_done_from_every_member_or_from_the_lead_skips_to_the_closing_turn(done, last_round):
    play = Play(set_up("roundtable"), lambda turn: turn.seat.id in done and f"Word {turn.round}.\nDONE")

    assert play.course[-1] == (1, "closing", last_round)
    assert "DONE" not in play.outcome.result


def test_blocked_ends_the_session_with_its_reason_above_the_result():
    play = Play(set_up("debate"), lambda turn: turn.round == 2 and "BLOCKED: we need the style guide")

    assert (play.finish.reason, len(play.course)) == ("blocked", 3)
    assert play.outcome.result.startswith("> Debater 1 could not go on (#3): we need the style guide")


def test_when_two_of_four_seats_fail_the_outcome_says_so_above_the_result():
    play = Play(set_up("roundtable"), lambda turn: turn.seat.id in (2, 3) and SKIP)

    assert play.outcome.result.splitlines()[:3] == [
        "> Skeptic 2 was skipped. It failed.",
        "",
        "> Idea_generator 3 was skipped. It failed.",
    ]


def test_a_position_cannot_swallow_the_next_with_its_headings_or_an_open_fence():
    play = Play(set_up("debate", rounds=1), lambda turn: "## Mine\n---\n```")

    assert [line for line in play.outcome.result.splitlines() if line[:1] not in ">"] == [
        "## Debater 1 (#1)",
        "## Debater 2 (#2)",
    ]


@pytest.mark.parametrize(
    ("topic", "sides"),
    [
        ("Tabs or spaces?", ("Tabs", "Spaces")),
        ("Should we use Postgres, MySQL, or SQLite for the new service?", ("Postgres", "MySQL", "SQLite")),
        ("Our next API: REST vs. gRPC", ("REST", "gRPC")),
        ("Табы или пробелы?", ("Табы", "Пробелы")),
        ("制表符还是空格？", ("制表符", "空格")),
        ("Should we rewrite it in Rust?", ("For", "Against")),
        ("Rewrite it or not?", ("For", "Against")),
        ("or", ("For", "Against")),
        ("For a small team, Go or Rust?", ("Go", "Rust")),
        ("In 2027, with two engineers, Postgres, MySQL or SQLite?", ("Postgres", "MySQL", "SQLite")),
        ("Given our budget, should we build or buy?", ("Build", "Buy")),
        ("Our API is slow, should we cache or shard?", ("Cache", "Shard")),
        ("¿Python o Java?", ("Python", "Java")),
        ("¿Microservicios u otro monolito para la tienda?", ("Microservicios", "Otro monolito")),
        ("Go, Rust o Zig?", ("Go", "Rust", "Zig")),
        ("Devemos usar o Postgres?", ("For", "Against")),
        ("用Go还是Rust？", ("Go", "Rust")),
        ("شاي أم قهوة؟", ("شاي", "قهوة")),
        ("Postgres czy MySQL?", ("Postgres", "MySQL")),
        ("Czy przepisać to w Rust?", ("For", "Against")),
        ("这个方案还是太贵吗？", ("For", "Against")),
        ("On-premises, hybrid or cloud?", ("On-premises", "Hybrid", "Cloud")),
    ],
)
def test_the_sides_are_the_options_that_the_topic_names(topic, sides):
    assert sides_in(topic) == sides


def test_a_host_asks_before_every_guests_turn_and_signs_off():
    play = Play(set_up("podcast", rounds=2))

    assert [seat for seat, _, _ in play.course] == [1, 2, 1, 3, 1, 2, 1, 3, 1]
    assert play.course[-1][1] == "closing"


@pytest.mark.parametrize(
    ("drafts", "closings", "notices"),
    [
        (["## 1. The choice\nA.\n\n**Criteria:** B."], 1, ()),
        (["The choice is A, by our criteria.", "# Choice\n# Criteria"], 2, ()),
        (["# Choice", "# Choice\n```\n# Criteria\n```"], 2, ("The deliverable lacks these sections: Criteria.",)),
    ],
)
def test_a_deliverable_that_lacks_a_section_is_sent_back_once(drafts, closings, notices):
    setup = set_up("collaboration", rounds=1, sections=("Choice", "Criteria"))
    play = Play(setup, lambda turn: drafts[turn.take] if turn.phase == "closing" else None)

    assert [phase for _, phase, _ in play.course].count("closing") == closings
    assert (play.finish.conclusion.answer.content, play.outcome.notices) == (drafts[-1], notices)
