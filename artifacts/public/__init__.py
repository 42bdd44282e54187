"""The public, redacted form of a session: for the mirror, the theater, and what is downloaded from either."""
