"""Turns documents and pictures into text and small pictures. It runs in a process of its own, and imports little."""
