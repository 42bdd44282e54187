"""Everything that a team has stored, as one file that suits either database."""
