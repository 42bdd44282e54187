"""Reviews pull requests where they live."""
