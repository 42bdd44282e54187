from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.threads.briefs import reply_in
from rooms.threads.comments import merged, nested, trimmed
from rooms.types.threads import Comment


def comment(id_, parent="", text="So."):
    return Comment(id=str(id_), parent=str(parent), text=text)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 900)), min_size=1, max_size=25), st.data())
def test_any_thread_keeps_its_target_and_ancestors_within_the_limits(shape, data):
    """Parents are drawn freely, so there are orphans and circles."""
    comments = [comment(id_, parent, "x" * size) for id_, (parent, size) in enumerate(shape)]
    target = data.draw(st.sampled_from(comments))
    chain, id_ = set(), int(target.id)
    while id_ < len(shape) and id_ not in chain:
        chain, id_ = chain | {id_}, shape[id_][0]

    kept = trimmed(comments, [target.id], most=8, characters=3000)

    assert target in kept.comments
    assert chain <= {int(each.id) for each in kept.comments}
    assert len(kept.comments) <= max(8, len(chain))
    assert sum(len(each.text) for each in kept.comments) <= 3000
    assert bool(kept.left_out) == (kept.comments != comments)
    assert sorted(each.id for _, each in nested(comments)) == sorted(each.id for each in comments)


def test_the_neighbours_of_the_target_come_before_the_rest():
    comments = [
        comment("top"),
        *(comment(n, "top") for n in range(50)),
        comment("target", 49),
        comment("reply", "target"),
    ]
    kept = trimmed(comments, ["target"], most=5, characters=10_000)
    assert [each.id for each in kept.comments] == ["top", "0", "49", "target", "reply"]
    assert kept.left_out == "48 of the 53 comments were left out. The comment to answer and its ancestors were kept."


def test_a_comments_own_page_does_not_cut_it_from_its_parent():
    both = merged([comment(1), comment(2, 1), comment(3, 1)], [comment(2, text="Edited."), comment(4, 2)])
    assert [(depth, each.id, each.text) for depth, each in nested(both)] == [
        *[(0, "1", "So."), (1, "2", "Edited."), (2, "4", "So."), (1, "3", "So.")]
    ]


def test_the_reply_is_taken_from_its_tags_if_it_has_any():
    messages = ["Here it is:\n<reply>\nNo.\n</reply>\nO1: met.", "<Reply>No.", "No."]
    assert {reply_in(message) for message in messages} == {"No."}
