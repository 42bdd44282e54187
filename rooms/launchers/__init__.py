"""Starts CLI agents on a member's own computer, and connects them to a server. It needs no Django."""
