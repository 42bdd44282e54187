"""The signal that tells higher apps of a proposed persona."""

from django.dispatch import Signal

# Sent with the `persona`, `by`, and what became of it: `change` is proposed, approved or declined.
proposal_changed = Signal()
