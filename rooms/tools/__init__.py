"""The tools that a seat can call in the middle of its turn: each `@tool` in this package. None starts a program."""

from rooms.tools.registry import Desk, tool

__all__ = ["Desk", "tool"]
