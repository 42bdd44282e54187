"""Runs the command line, as `python -m meetingroom`."""

from meetingroom.cli import main

main()
