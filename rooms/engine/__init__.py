"""Runs sessions: the sweep finds those that are due, and a driver takes each one's model turns."""
