"""A room's files: reading what was attached, showing it to seats, and checking their quotes."""
