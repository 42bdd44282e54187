from hypothesis import given
from hypothesis import strategies as st

from artifacts.archive.terms import placed_terms, terms_in


@given(st.text("aCs9_#+ .-\né", max_size=80) | st.text("ab", min_size=55, max_size=70))
def test_a_text_has_the_same_terms_with_and_without_their_places(text):
    assert terms_in(text) == [term for term, _, _ in placed_terms(text)]
