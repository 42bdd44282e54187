"""Full-text search over all that rooms have said and left."""
