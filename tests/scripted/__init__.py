"""A provider that speaks all four wire protocols over real HTTP, and says what a test tells it to."""

from tests.scripted.replies import Fail, Gate, Pause, Raw, Say, events, use
from tests.scripted.server import ScriptedProvider

__all__ = ["Fail", "Gate", "Pause", "Raw", "Say", "ScriptedProvider", "events", "use"]
