import json
import random

import pytest

from meetingroom.lib import frontmatter
from meetingroom.lib.differences import changes
from meetingroom.lib.errors import Invalid, TooLarge
from meetingroom.lib.jsons import refuse_too_many_values
from tests.costs.readers import READERS, read
from tests.costs.search import grown, patterns


@pytest.mark.parametrize("name", READERS)
def test_a_reader_takes_any_pattern_or_refuses_it(name):
    """How long that takes is for the benchmark `patterns`. Here an error of any other kind fails."""
    for pattern in patterns(name, 15):
        read(name, grown(pattern, 400))


@pytest.mark.parametrize("length", [30, 12_000])
def test_changes_give_back_both_versions(length):
    chance = random.Random(length)
    before, after = (["same", *(str(chance.randrange(9)) for _ in range(length)), "end"] for _ in range(2))
    found = list(changes(before, after))

    assert ([piece for each in found for piece in each.was], [piece for each in found for piece in each.now]) == (
        before,
        after,
    )
    assert all(each.was == each.now for each in found if each.is_same)
    assert (found[0].is_same, found[-1].is_same, len(found) == 3) == (True, True, length > 10_000)


@pytest.mark.parametrize(
    ("value", "words"), [("[" + "a," * 100_000 + "]", "too many values"), ("[" * 100_000, "too deeply")]
)
def test_yaml_that_would_be_costly_is_refused_by_name(value, words):
    with pytest.raises(Invalid, match=words):
        frontmatter.parse(f"---\ntools: {value}\n---\n")


def test_json_is_refused_for_its_values_and_not_for_the_commas_in_its_texts():
    refuse_too_many_values(json.dumps({"text": 'a,"[b]",\\' * 300_000}).encode())
    with pytest.raises(TooLarge):
        refuse_too_many_values(b"[" + b"[]," * 300_000 + b"[]]")
