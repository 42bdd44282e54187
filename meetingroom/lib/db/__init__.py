"""Helpers that touch the database."""
