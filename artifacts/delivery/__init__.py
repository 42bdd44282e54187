"""Sends sessions to folders, webhooks and commands."""
