"""The signals by which sessions notify the engine and the higher layers."""

from django.dispatch import Signal

# Sent with `session` and `record`, inside the transaction that finishes the session.
session_finishing = Signal()

# Sent with `session` and the typed `event`, inside the transaction that stores the event.
event_stored = Signal()

# Sent with `session`, after a commit that gave the engine work or freed a slot. Only a hint: the sweep finds it anyway.
work_due = Signal()

# Sent with a `session` that is about to be stored as a follow-up, so that its `knows_of` can be filled in.
following_up = Signal()

# Sent with `room`. Each receiver returns the `Holding`s that it keeps for that room.
holdings_asked = Signal()

# Sent with the `request` of the new-room page and its `user`. A receiver may return another to start in its place.
request_typed = Signal()
