from django.dispatch import Signal

# Sent with `user`, inside the transaction.
admin_saved = Signal()
