"""A model takes a summary, tasks and wiki pages from a finished session."""
