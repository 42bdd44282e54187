"""The examples in the docs. Each begins with a comment that names its file."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def examples_in(page):
    return dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL))
