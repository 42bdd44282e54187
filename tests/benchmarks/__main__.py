"""Runs the benchmarks that are named, or all, and prints the table of docs/design/performance.md. Linux only."""

import argparse
import re
import resource
import sys

from tests.benchmarks.agents import hand_over
from tests.benchmarks.archive import search
from tests.benchmarks.cluster import cluster
from tests.benchmarks.limits import limits
from tests.benchmarks.pages import pages, updates
from tests.benchmarks.patterns import patterns
from tests.benchmarks.repository import files, repository
from tests.benchmarks.rig import model_server
from tests.benchmarks.start import start
from tests.benchmarks.turns import cpu, growth, load, protocols
from tests.benchmarks.watchers import crowd, stalls

TURNS = (cpu, protocols, load, growth, files, cluster, start)
WATCHERS = (pages, updates, crowd, stalls, repository)
BENCHMARKS = {each.__name__: each for each in (*TURNS, *WATCHERS, search, hand_over, limits, patterns)}


def number_in(row):
    found = re.match(r"-?[\d,.]*\d", row.figure)
    return float(found[0].replace(",", "")) if found else 0


def print_the_median(rows):
    """Prints one measure of several runs. Returns whether its median misses its target."""
    least, *_, most = rows = sorted(rows, key=number_in) * (1 if rows[1:] else 2)
    row, spread = rows[len(rows) // 2], f"{number_in(least):g} to {number_in(most):g}" * (least.figure != most.figure)
    verdict = {True: "yes", False: "**no**", None: ""}[row.met]
    print(f"| {row.what} | {row.figure} | {spread} | {row.target} | {verdict} |", flush=True)
    return row.met is False


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument("--runs", type=int, default=1, help="Prints the median of so many runs, with their range.")
wanted = parser.parse_args()
if unknown := set(wanted.names) - set(BENCHMARKS):
    parser.error(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
missed = False
print("| Measure | Figure | Range | Target | Met |\n|---|--:|--:|---|---|")
with model_server() as url:
    for name in wanted.names or BENCHMARKS:
        for measure in zip(*(list(BENCHMARKS[name](url)) for _ in range(wanted.runs)), strict=True):
            missed |= print_the_median(measure)
sys.exit(missed)
