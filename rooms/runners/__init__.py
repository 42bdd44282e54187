"""The scripts that run a model's code, each in a process of its own. They import little, so that they start fast."""
