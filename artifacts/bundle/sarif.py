"""Exports a code review's findings as SARIF 2.1.0, which code hosts show at their lines."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from artifacts.bundle.evidence import backing
from rooms.types.replies import ObjectionOut, SessionOut

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULES = {
    "blocker": ("error", "A fault that must be mended before the change is merged."),
    "suggestion": ("warning", "An improvement that need not hold up the change."),
}


def sarif_of(session: SessionOut | None, verdict_if_empty: str | None = None) -> dict[str, Any]:
    """Returns the SARIF log of the findings that are still open. `session` is None for the review of an empty diff."""
    rules = [
        {"id": name, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for name, (level, text) in RULES.items()
    ]
    objections: Sequence[ObjectionOut] = session.objections if session else ()
    run = {
        "tool": {"driver": {"name": "Meeting Room", "version": version("meetingroom"), "rules": rules}},
        "invocations": [{"executionSuccessful": session is None or session.verdict is not None}],
        "results": [_result(each, each.author) for each in objections if each.status == "open"],
        "properties": {"verdict": session.verdict, "url": session.url} if session else {"verdict": verdict_if_empty},
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: ObjectionOut, reviewer: str) -> dict[str, Any]:
    severity = finding.severity or "blocker"
    unfound = ", ".join(finding.quotes_not_found)
    doubt = f" (Its quote of {unfound} was not found.)" if unfound else " (No quote from the code confirms it.)"
    said = [f"{finding.id}, {reviewer}: {finding.text}{doubt * (not finding.quote_found)}", finding.beyond_title]
    said += [f"Evidence: {'; '.join(facts)}."] if (facts := list(backing(finding.evidence))) else []
    said += [f"The defence: {finding.checked_defence}"] * bool(finding.defence)
    # GitHub refuses a whole file for one result without a place, so such a finding is put on the repository itself.
    place = {
        "artifactLocation": {"uri": quote(finding.path or ".")},
        "region": {"startLine": max(finding.line or 1, 1)},
    }
    return {
        "ruleId": severity,
        "level": RULES[severity][0],
        "message": {"text": _literal("\n\n".join(filter(None, said)))},
        "locations": [{"physicalLocation": place}],
        "properties": {
            "id": finding.id,
            "quoteFound": bool(finding.quote_found),
            "backedBy": [each.id for each in finding.evidence if each.found],
        },
    }


def _literal(text: str) -> str:
    """Escapes text for a SARIF message, where braces are placeholders, and brackets before a parenthesis are links."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")
