"""Hides the signs that Markdown would swallow, though their writer meant them: those of 2*3*4, C:\\*.txt or a formula.

A sign that is hidden in error only shows as it was typed, so a doubtful one is hidden.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import groupby

from meetingroom.lib.commonmark import code_blocks
from meetingroom.lib.emphasis import Asterisks
from meetingroom.lib.formulas import end_of_formula
from meetingroom.lib.stand_ins import BREAK, FORMULA, FORMULA_END, hidden, without_stand_ins

MOST_SIGNS = 20_000  # a text with more costs too much to go through
_SIGN = re.compile(
    r"\\[!-/:-@\[-`{-~]|\\$|`++|\$++|\*++|(?<!\w)__\w+?__(?!\w)|(?<=['%])_++|(?<=[)\]}])_++(?=[\w{(])|<br ?/?>"
    r"|\]\((?P<address>(?:https?://|mailto:|[/#])[^\s)]*+)?|<https?://[^\s<>]*+>",
    re.MULTILINE,
)
_ESCAPED = "*_`#|$<>~!&+-=[]"
_IN_A_PATH = re.compile(r"(?:\b[A-Za-z]:|\\\w[^\s\\]*+)$")
_DELIMITER_ROW = re.compile(r"(?=.*\|)(?=.*-)[\s>|:-]*+")
_BAR = re.compile(r"(?<!\\)\|")
_ITEM = re.compile(r"([ \t>]*+)(?:(\d{1,9})[.)]|[-*+])(?:[ \t]|$)")
_COMPARISON = re.compile(r"(?:[ \t]|> )*+(?:(?:[-*]|\d+[.)]) +(?=> ?[\d$€£]|>=|# )|(?=>[=\d$€£]|# of ))")
_RULE = re.compile(r"[ \t>]*+-{3,}+ *")
_LABEL = re.compile(r"\[([^\[\]\n]{1,999}+)\]")
_DEFINITION = re.compile(rf"([ \t>*+\-\d.)]*+){_LABEL.pattern}:[ \t]*+(https?://)?")


def as_meant(text: str) -> str | None:
    """Returns the text with those signs hidden and its formulas marked, or None if it has too many signs."""
    text = without_stand_ins(text)
    if sum(map(text.count, "\\`$*_[|\n")) > MOST_SIGNS:
        return None
    lines = text.split("\n")
    in_code = {number for block in code_blocks(text) for number in block.lines}
    numbered = enumerate(_with_blocks_as_meant(lines, in_code, Counter(_LABEL.findall(text))))
    runs = groupby(numbered, lambda each: each[0] not in in_code and bool(each[1].strip(" \t>")))
    pieces = ((is_prose, [line for _, line in run]) for is_prose, run in runs)
    return "\n".join(line for is_prose, run in pieces for line in (_paragraph(run) if is_prose else run))


def _with_blocks_as_meant(lines: list[str], in_code: set[int], labels: Counter[str]) -> Iterator[str]:
    """Hides what would vanish or change at the start of a line: a plus, a number out of turn, an unused definition."""
    counted: dict[int, int | None] = {}  # at each depth, the number that is due. None once one was out of turn
    ones: Counter[int] = Counter()  # and how many began with 1, by which writers leave the counting to Markdown
    for at, line in enumerate(lines):
        sign, before = None, lines[at - 1].lstrip(" \t>") if at else ""
        if item := _ITEM.match(line):
            depth, after = len(item[1]), "".join(lines[at + 1 : at + 2]).lstrip(" \t>")
            due = counted.get(depth, int(item[2] or 0))
            counted = {each: number for each, number in counted.items() if each < depth}
            if item[2]:
                is_in_turn = due is not None and int(item[2]) in (due, 1 if ones[depth] == due - 1 else due)
                counted[depth], sign = ((due or 0) + 1, None) if is_in_turn else (None, item.end(2))
                ones[depth] = (due or 0) * (item[2] == "1")
            elif line[depth] == "+" or (line[depth] == "-" and "+ " in (before[:2], after[:2])):
                sign = depth
        elif line.startswith("#") or (line[:1].strip() and (not before or at in in_code)):
            counted = {}
        if compared := _COMPARISON.match(line):
            sign = compared.end()
        elif _RULE.fullmatch(line) and before.rstrip()[-1:].isdigit():  # below the terms of a sum
            sign = line.index("-")
        if (defined := _DEFINITION.match(line)) and not (defined[3] and labels[defined[2]] > 1):
            sign = defined.end(2) + 1
        yield line if sign is None or at in in_code else line[:sign] + hidden(line[sign]) + line[sign + 1 :]


def _paragraph(lines: list[str]) -> Iterator[str]:
    rule = next((at for at, line in enumerate(lines) if at and _DELIMITER_ROW.fullmatch(line)), None)
    if rule is None:
        yield _inline("\n".join(lines), in_a_table=False)
        return
    yield from [_inline("\n".join(lines[: rule - 1]), in_a_table=False)] * (rule > 1)
    columns = lines[rule].strip(" \t>|").count("|") + 1
    for line in lines[rule - 1 :]:  # a cell too many would be dropped, so it joins the last
        row = _inline(line, in_a_table=True).rstrip()
        end = "|" * (row.endswith("|") and not row.endswith("\\|"))
        cells = _BAR.split(row.removesuffix(end))
        last = columns - bool(cells[0].strip(" \t>"))
        yield "|".join([*cells[:last], *[hidden("|").join(cells[last:])] * bool(cells[last:])]) + end


def _inline(text: str, *, in_a_table: bool) -> str:
    pieces: list[str] = []
    asterisks, done = Asterisks(text, pieces), 0
    backticks: dict[str, deque[int]] = defaultdict(deque)
    for run in re.finditer("`++", text):
        backticks[run[0]].append(run.end())
    while sign := _SIGN.search(text, done):
        pieces.append(text[done : sign.start()])
        written, start, done = sign[0], sign.start(), sign.end()
        if written[0] == "`":
            later = backticks[written]
            while later and later[0] <= done:
                later.popleft()
            done = later[0] if later else done
            pieces.append(_BAR.sub(hidden("|"), text[start:done]) if in_a_table else text[start:done])
        elif end := end_of_formula(text, start, written, in_a_table=in_a_table):
            pieces.append(f"{FORMULA}{hidden(_unquoted(text, start, end))}{FORMULA_END}")
            done = end
        elif written[0] == "*":
            asterisks.add(start, done)
        elif written.startswith("<br"):
            pieces.append(BREAK if in_a_table else written)
        elif written[0] == "\\":
            pieces.append(written if _is_an_escape(text, start) else hidden(written))
        else:  # as in a[i](x), which is no link
            is_a_link = written[0] == "<" or sign["address"]
            pieces.append(written if is_a_link else "]" + hidden("(") if written == "](" else hidden(written))
    return "".join(pieces) + text[done:]


def _unquoted(text: str, start: int, end: int) -> str:
    """Returns a formula without the marks of the quotation that it stands in."""
    if "\n" not in (formula := text[start:end]):
        return formula
    line = text.rfind("\n", 0, start) + 1
    depth = len(re.match(r"(?: *>)*", text[line : line + 200])[0].replace(" ", ""))  # type: ignore[index]
    return re.sub(rf"\n(?: *>){{0,{depth}}}", "\n", formula)


def _is_an_escape(text: str, at: int) -> bool:
    before, sign, after = text[max(at - 100, 0) : at], text[at + 1 : at + 2], text[at + 2 : at + 3]
    if sign == ".":
        return before.rpartition("\n")[2].strip().isdigit()
    is_a_delimiter = (sign == "[" and not after.strip()) or (sign == "]" and not before[-1:].strip())
    return bool(sign) and sign in _ESCAPED and not is_a_delimiter and not _IN_A_PATH.search(before)
