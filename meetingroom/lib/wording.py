"""Formats amounts of dollars, dates and identifiers for people to read."""

from datetime import date
from decimal import Decimal


def usd(amount: Decimal | float | None) -> str:
    if amount is None:
        return "cost unknown"
    if 0 < amount < Decimal("0.01"):
        return f"${amount:.4f}" if amount >= Decimal("0.0001") else "under $0.0001"
    return f"${amount:,.2f}"


def words(identifier: str) -> str:
    return identifier.replace("_", " ")


def day(when: date) -> str:
    """Writes a date so that no reader takes its day for its month."""
    return f"{when.day} {when:%B %Y}"
