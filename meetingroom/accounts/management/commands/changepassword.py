from getpass import getuser
from typing import Any

from django.contrib.auth.management.commands import changepassword

from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import revoke_after_a_reset


class Command(changepassword.Command):
    help = "Reset a user's password, and revoke their API tokens."

    def handle(self, *args: Any, **options: Any) -> str:
        done = super().handle(*args, **options)
        user = User.objects.get(username=options["username"] or getuser())
        audit(None, Topic.KEYS, f"Set the password of {user}.")
        return f"{done}. {revoke_after_a_reset(user, by=None)}".strip()
