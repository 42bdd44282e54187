"""What a seat can do in the middle of its turn: each `@tool` in this package. A tool starts no program."""
