"""The sink that writes a session's bundle into a folder."""

import asyncio
from pathlib import Path

from django.conf import settings
from pydantic import Field

from artifacts.bundle.files import file_name, write_to
from artifacts.delivery.sink import Parcel, Sink
from meetingroom.lib.validation import Text


class FolderSink(Sink):
    type: str = "folder"
    path: Text = Field(min_length=1)

    @property
    def target(self) -> str:
        return self.path

    @property
    def description(self) -> str:
        return f"the folder {Path(self.path).name}"

    async def send(self, parcel: Parcel) -> str:
        session = parcel.fields["session"]
        name = f"{session['created_at'][:10]}-{file_name(session['topic'], 'session')}-{session['id'][-8:]}"
        # These bundles differ, and none may overwrite another.
        name += f"-{parcel.event}" * (parcel.event != "complete")
        name += f"-{parcel.id[-8:]}" * (
            parcel.event in ("paused", "stalled", "decided") or "requested" in parcel.fields
        )
        renamed = await asyncio.to_thread(self._write, name, files := await parcel.bundle())
        tasks = ", with its tasks in the hidden folder .tasks" * any(path.startswith(".tasks/") for path in files)
        return f"Wrote {name}{tasks}." + "".join(
            f" {old} differed, so this one is {new}." for old, new in renamed.items()
        )

    def _write(self, name: str, files: dict[str, bytes]) -> dict[str, str]:
        return write_to(settings.HOME / Path(self.path).expanduser() / name, files)
