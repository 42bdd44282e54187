"""Streams a session's events and drafts to its watchers, over WebSockets and server-sent events."""
