"""A room's stored files: their index, excerpts of them, and quotes from them."""
