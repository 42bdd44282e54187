"""A company's proxy, for HTTP's CONNECT and for SOCKS 5. Whatever is asked for, it leads to one scripted provider."""

import select
import socket
import threading
from base64 import b64encode
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, provider, password):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.provider, self.login, self.asked_for = provider, f"me:{password}".encode(), []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            if target := self._socks() if self.rfile.peek(1)[:1] == b"\5" else self._connect():
                self.server.asked_for.append(target)
                self._relay()

    def _connect(self):
        lines = list(iter(lambda: self.rfile.readline().strip(), b""))
        if not any(line.endswith(b"Basic " + b64encode(self.server.login)) for line in lines):
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return None
        self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        return lines[0].split()[1].decode()

    def _socks(self):
        self.rfile.read(1)
        self._counted()  # the ways to log in
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        welcome = b":".join([self._counted(), self._counted()]) == self.server.login
        self.wfile.write(b"\1\0" if welcome else b"\1\1")
        if not welcome:
            return None
        assert self.rfile.read(4)[3] == 3, "the client looked the name up itself"
        target = f"{self._counted().decode()}:{int.from_bytes(self.rfile.read(2))}"
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return target

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _relay(self):
        with socket.create_connection(("127.0.0.1", urlsplit(self.server.provider.root).port)) as onward:
            other = {self.connection: onward, onward: self.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
