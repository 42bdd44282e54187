"""Full-text search over topics, messages, outcomes, tasks and wiki pages."""
