"""Runs sessions from Python: in a process of this computer, or on a server."""
