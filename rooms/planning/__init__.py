"""Plans a session before it starts: its cast, its models, its caps and its likely cost."""
