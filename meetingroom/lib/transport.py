"""A Twisted TCP transport that writes without waiting for the event loop."""

from twisted.internet import tcp


class EagerTransport(tcp.Server):
    """Sends at once when nothing is waiting, as asyncio's transports do.

    Twisted would register the socket with the event loop, wait a turn, send, and unregister it: for a frame to a
    watcher, that costs more than everything else together.
    """

    _has_backlog = False

    def write(self, data: bytes) -> None:
        if self.connected and not self._has_backlog and isinstance(sent := self.writeSomeData(data), int):
            data = data[sent:]
        super().write(data)  # type: ignore[no-untyped-call]

    def startWriting(self) -> None:
        self._has_backlog = True
        super().startWriting()  # type: ignore[no-untyped-call]

    def stopWriting(self) -> None:
        self._has_backlog = False
        super().stopWriting()  # type: ignore[no-untyped-call]
