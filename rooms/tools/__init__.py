"""The tools that a seat can call in the middle of its turn: each `@tool` in this package."""

from rooms.tools.registry import Desk, tool

__all__ = ["Desk", "tool"]
