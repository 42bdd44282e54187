"""The signals that tell higher apps of changes to users."""

from django.dispatch import Signal

# Sent with `user`, inside the transaction.
admin_saved = Signal()

# Sent with `user` and `by`, inside the transaction that deactivates them. A receiver returns what it did, in words.
user_deactivated = Signal()
