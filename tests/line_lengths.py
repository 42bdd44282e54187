"""Fails on each long line of a template, style sheet or script. Their formatters keep a line that they cannot break."""

import sys
from pathlib import Path

LONGEST = 120
SOURCES = ("templates/**/*.html", "static/**/*.html", "static/**/*.css", "static/**/*.js")

if __name__ == "__main__":
    faults = [
        f"{path}:{number}: the line has {len(line)} characters, and the limit is {LONGEST}"
        for pattern in SOURCES
        for path in sorted(Path().glob(pattern))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if len(line) > LONGEST
    ]
    sys.exit("\n".join(faults) or None)
