"""Has a model extract a summary, tasks and wiki pages from a finished session."""
