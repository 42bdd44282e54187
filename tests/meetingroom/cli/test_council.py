import pytest

from tests.councils import TOPIC, script

pytestmark = pytest.mark.embedded


def test_the_terminal_spells_out_each_ballot_and_ends_on_the_positions(installed, provider):
    provider.script = script(stubborn=("beta", "gamma"))
    seats = [f"--seat=member=lab:{name}" for name in ("alpha", "beta", "gamma")]
    printed = installed.run("run", "council", TOPIC, "--model", "lab:alpha", *seats).stdout

    assert (printed.count("Ranking: 1. 366 (its "), printed.count("Ranking: 1. 358 (its ")) == (2, 1)
    assert "RANKING" not in printed
    assert "Result: split\n**Answer:** 366\n\nSplit: 1 of 3 members holds it" in printed
    assert "After the check: Member 2 (lab:beta, #5), Member 3 (lab:gamma, #6)" in printed
