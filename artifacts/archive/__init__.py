"""Full-text search over decisions, topics, briefs, messages, outcomes, tasks and wiki pages."""
