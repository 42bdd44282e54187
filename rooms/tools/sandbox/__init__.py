"""Runs a model's code in other processes, confined and under limits."""
