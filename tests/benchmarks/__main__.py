"""Runs the benchmarks that are named, or all, and prints the table of docs/design/performance.md. Linux only."""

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

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
missed = False
print("| Measure | Figure | Target | Met |\n|---|--:|---|---|")
with model_server() as url:
    for name in sys.argv[1:] or BENCHMARKS:
        for row in BENCHMARKS[name](url):
            missed |= row.met is False
            verdict = {True: "yes", False: "**no**", None: ""}[row.met]
            print(f"| {row.what} | {row.figure} | {row.target} | {verdict} |", flush=True)
sys.exit(missed)
