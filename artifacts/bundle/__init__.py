"""Exports a session as files to read or commit, and imports such a bundle from another installation."""
