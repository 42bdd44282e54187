"""A room as a model: the Chat Completions API, whose models are scenarios."""
