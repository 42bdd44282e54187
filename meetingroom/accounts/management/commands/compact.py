from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import Error

from meetingroom.lib.db import outages
from meetingroom.lib.db.compacting import compact, empty_the_wal


class Command(BaseCommand):
    help = "Write the database anew, without any scrap of what was deleted. Writers wait meanwhile."

    def handle(self, *_: Any, **__: Any) -> str:
        try:
            compact()
            if not empty_the_wal():
                raise CommandError("Something is still reading the database as it was. Run this again when it is done.")
        except Error as error:
            raise outages.database.refusal(error) from None
        return "The database was written anew."
