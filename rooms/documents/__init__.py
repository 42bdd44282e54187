"""Reads bytes into text and diffs, and masks the credentials in them. It needs no Django."""
