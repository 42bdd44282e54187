"""What makes a ranking valid, in code and in words."""

from collections.abc import Sequence

FEWEST_RANKED = 3


def is_a_ranking(written: Sequence[str], letters: Sequence[str]) -> bool:
    return len({*letters} & {*written}) == len(written) >= min(FEWEST_RANKED, len(letters))


def how_many_to_rank(letters: Sequence[str]) -> str:
    return "all" if len(letters) <= FEWEST_RANKED else f"at least {FEWEST_RANKED}"


def what_to_rank(letters: Sequence[str]) -> str:
    return f"{how_many_to_rank(letters)} of {', '.join(letters)}, best first, each once"


def ranking_in_words(letters: Sequence[str], names: Sequence[str]) -> str:
    """Spells a ranking out. Its letters alone mean something else on each voter's paper."""
    places = (f"{at}. {name} (its {letter})" for at, (letter, name) in enumerate(zip(letters, names, strict=False), 1))
    return "; ".join(places)
