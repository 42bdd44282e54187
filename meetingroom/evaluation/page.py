"""Renders a report as one HTML file, with a plot of accuracy against cost."""

from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from meetingroom.evaluation.report import Method, Report

LEFT, RIGHT, TOP, BOTTOM = 52, 620, 16, 276  # of the plot's area, in the SVG's units
APART = 12


@dataclass(frozen=True)
class Dot:
    method: Method
    x: int
    y: int
    low: int
    high: int


def page_of(report: Report, title: str) -> str:
    most = max(method.tokens for method in report.methods) * 1.15 or 1
    step = next(size * 10**power for power in range(12) for size in (1, 2, 5) if size * 10**power * 6 >= most)
    dots: list[Dot] = []
    for method in report.methods:
        x = _x(method.tokens, most)
        while any(abs(x - dot.x) < APART for dot in dots):  # a vote costs what its scenario does, and would hide it
            x += 1
        dots.append(Dot(method, x, _y(method.accuracy), *map(_y, method.interval)))
    styles = (Path(str(finders.find(f"css/{name}.css"))).read_text(encoding="utf-8") for name in ("base", "evaluation"))
    context = {
        "report": report,
        "title": title,
        "style": "\n".join(styles),
        "dots": dots,
        "across": [(tokens, _x(tokens, most)) for tokens in range(0, int(most) + 1, step)],
        "up": [(percent, _y(percent / 100)) for percent in range(0, 101, 25)],
        "area": {"left": LEFT, "right": RIGHT},
    }
    return render_to_string("evaluation.html", context)


def _x(tokens: float, most: float) -> int:
    return round(LEFT + (RIGHT - LEFT) * tokens / most)


def _y(share: float) -> int:
    return round(BOTTOM - (BOTTOM - TOP) * share)
