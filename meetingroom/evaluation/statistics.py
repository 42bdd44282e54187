"""Confidence intervals at 95%, for counts of right answers."""

from dataclasses import dataclass
from math import comb, sqrt
from statistics import NormalDist

LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)


@dataclass(frozen=True)
class Difference:
    """The difference between two methods' accuracies on the same questions."""

    difference: float
    interval: tuple[float, float]
    p: float
    within_noise: bool
    better_on: int
    worse_on: int


def wilson(right: int, total: int) -> tuple[float, float]:
    """Returns the Wilson score interval of a proportion."""
    middle = (right + _Z**2 / 2) / (total + _Z**2)
    half_width = _Z * sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
    return max(middle - half_width, 0), min(middle + half_width, 1)


def paired(better: int, worse: int, total: int) -> Difference:
    """Compares two methods, from the counts of questions on which one did better and worse.

    It uses Bonett and Price's adjusted Wald interval, and McNemar's exact test. A difference must pass both.
    """
    gains, losses = (better + 1) / (total + 2), (worse + 1) / (total + 2)
    half_width = _Z * sqrt((gains + losses - (gains - losses) ** 2) / (total + 2))
    low, high = max(gains - losses - half_width, -1), min(gains - losses + half_width, 1)
    p = min(2 * sum(comb(better + worse, k) for k in range(min(better, worse) + 1)) / 2 ** (better + worse), 1)
    return Difference((better - worse) / total, (low, high), p, p >= LEVEL or low <= 0 <= high, better, worse)
