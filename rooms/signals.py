"""The signals by which sessions notify the engine and the higher layers."""

from django.dispatch import Signal

# Sent with `session` and `record`, inside the transaction that finishes the session.
session_finishing = Signal()

# Sent with `session` and the typed `event`, inside the transaction that stores the event.
event_stored = Signal()

# Sent with `session`, after a commit that gave the engine work or freed a slot. Only a hint: the sweep finds it anyway.
work_due = Signal()
