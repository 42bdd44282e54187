"""Measures whether discussion helps, by comparing one model, a vote and scenarios on questions with known answers."""
