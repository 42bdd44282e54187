"""Rooms and their sessions: planning, running, steering and watching a discussion."""
