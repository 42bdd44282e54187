"""Formats amounts of dollars and identifiers for people to read."""

from decimal import Decimal


def usd(amount: Decimal | float | None) -> str:
    if amount is None:
        return "cost unknown"
    if 0 < amount < Decimal("0.01"):
        return f"${amount:.4f}" if amount >= Decimal("0.0001") else "under $0.0001"
    return f"${amount:,.2f}"


def words(identifier: str) -> str:
    return identifier.replace("_", " ")
