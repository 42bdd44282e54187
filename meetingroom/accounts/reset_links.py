"""Makes and checks the keys of password reset links. Only allauth imports this, while it loads its forms."""

from copy import copy
from typing import Any

from allauth.account.forms import EmailAwarePasswordResetTokenGenerator


class ResetKeys(EmailAwarePasswordResetTokenGenerator):  # type: ignore[misc]
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        """Leaves out the last login, so that a link outlasts one. A new password still ends it."""
        user = copy(user)
        user.last_login = None
        return str(super()._make_hash_value(user, timestamp))
