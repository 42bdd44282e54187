"""Backs up and restores everything that a team has stored, as one file that suits either database."""
