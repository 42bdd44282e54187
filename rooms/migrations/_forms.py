"""Gives forms to the messages of release 0.1.0, for a database and for a bundle of version 1.

Nothing is read anew: a posted review's form comes from the objections as that release listed them. This works on
plain JSON and imports nothing of the product, so that later changes cannot alter it.
"""

import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
_SEVERITY = re.compile(r"[\[(][*_\s]*(blocker|suggestion)[*_\s]*[\])]", re.I)
_LABELS = re.compile(rf"[\s*_:：]*(?:(?:{_SEVERITY.pattern}|objection[*_]*[:：])[\s*_:：]*)*", re.I)


def give_forms(session: Json, messages: list[Json], reasks: Iterable[Json]) -> None:
    """Changes the marks of `messages`, and adds the new fields to the session's `objections`."""
    asked = {(each["seat"], each["round"]): each for each in reasks}
    for message in messages:
        old = {name: message["marks"].pop(name, None) for name in ("stance", "objections", "resolved", "ranking")}
        marks, phase = message["marks"], message["phase"]
        reask = asked.get((message["seat"], message["round"])) if phase in ("review", "ballot") else None
        if phase == "review":
            marks["form"] = _review(session, message, old, reask)
            in_doubt = (reask or old)["stance"] in (None, "unclear")
        elif phase == "ballot":
            ranking = _ranking(message, (reask or old).get("ranking") or [])
            marks["form"] = {"ranking": ranking, "reason": message["content"]}
            in_doubt = not ranking and old["ranking"] != ["NONE"]
        else:
            if (session["scenario"], session["format"], message["author"]) == ("web-reply", "single", "Reviewer"):
                marks["form"] = {"accepts": old["stance"] == "agreed"}
            continue
        if reask or (in_doubt and message["number"] is None):
            marks["second_call"] = {"doubt": "Its markers were unclear.", "reply": reask and reask.get("content", "")}
            marks["form"]["source"] = "none" if in_doubt else "second_call"
    for objection in session["objections"]:
        _keep_defence(objection, messages)


def _review(session: Json, message: Json, old: Json, reask: Json | None) -> Json:
    accepts, number = (reask or old)["stance"] == "agreed", message["number"]
    own = [each for each in session["objections"] if each["seat"] == message["seat"]]
    if number is not None:
        listed = [each for each in own if each["raised_in"] == number]
        raised = [_raised(message, each["text"], each["severity"] or "blocker") for each in listed]
        for each, form in zip(listed, raised, strict=True):
            unfound = (_label(cited) for cited in form["citations"] if cited.get("found") is False)
            each |= {"detail": each["text"], "quotes_not_found": list(dict.fromkeys(unfound))}
        closed = [each for each in own if each["closed_in"] == number]
    else:  # it waits for its blind round to close, so nothing of it is listed yet
        standing = [each for each in own if each["status"] == "open"]
        closed = [each for each in standing if accepts or int(each["id"][1:]) in (old["resolved"] or ())]
        is_prose = old["stance"] in (None, "unclear") and not (old["resolved"] or message["marks"].get("signal"))
        texts = [] if accepts else [message["content"]] if is_prose else old["objections"] or []
        known = {each["text"] for each in standing if each not in closed}
        raised = [each for text in texts if (each := _unlisted(session, message, text))["title"] not in known]
    return {"accepts": accepts, "objections": raised, "closes": [{"objection": int(each["id"][1:])} for each in closed]}


def _unlisted(session: Json, message: Json, text: str) -> Json:
    labels = _LABELS.match(text)
    if session["format"] != "code-review" or not labels:
        return _raised(message, text, "blocker")
    named = {word.lower() for word in _SEVERITY.findall(re.sub(r"`[^`]*`", "", text))}
    severity = "suggestion" if _SEVERITY.search(labels[0]) and named == {"suggestion"} else "blocker"
    return _raised(message, text[labels.end() :], severity)


def _raised(message: Json, text: str, severity: str) -> Json:
    content, placed = message["content"], {}
    # Two objections can name one line, so the citation whose quote is in the text wins.
    for cited in sorted(message["marks"].get("citations", ()), key=lambda each: each.get("quote", "") in text):
        if place := re.search(rf"(?<![\w/]){re.escape(content[cited['start'] : cited['end']])}(?!\d)", text):
            placed[place.start()] = {**cited, "start": place.start(), "end": place.end()}
    opening = " ".join(text.split()[:3])
    lines = [] if text == content else [at for at, line in enumerate(content.split("\n")) if opening in line]
    form = {"title": text, "detail": text, "severity": severity, "citations": [placed[at] for at in sorted(placed)]}
    return form | {"line": lines[0] if lines else None}


def _label(cited: Json) -> str:
    return f"{cited['path']}{' p. ' if cited.get('by_page') else ':'}{cited.get('place') or cited['cited']}"


def _ranking(ballot: Json, written: list[str]) -> list[str]:
    """Empty unless it is valid. A bundle lacks the paper, and leaves that check to the tally."""
    letters = re.findall(r"(?m)^Candidate (\w+):$", ballot.get("task", "")) or set(written) - {"NONE"}
    return written if len({*letters} & {*written}) == len(written) >= min(3, len(letters)) else []


def _keep_defence(objection: Json, messages: list[Json]) -> None:
    if text := objection.get("defence"):
        defences = [each for each in messages if each["phase"] == "defence"]
        said_in = [each for each in defences if text.partition("\n")[0] in each["content"]] or defences
        named = [each for each in said_in if re.search(rf"{objection['id']}(?!\d)", each["content"], re.I)] or said_in
        named[-1]["marks"].setdefault("defences", []).append({"objection": int(objection["id"][1:]), "text": text})
