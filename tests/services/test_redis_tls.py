"""With rediss://, no client of ours talks to a server whose certificate it cannot verify."""

import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
import trustme

from tests.servers import Redis, free_port
from tests.waiting import eventually

pytestmark = pytest.mark.long
# A command stops at its first check of Redis, so it would hide what the other clients do when the server changes later.
EVERY_CLIENT = """
import asyncio
from meetingroom.home import set_up_django
set_up_django()
from meetingroom import celery
from meetingroom.lib import pubsub
from meetingroom.lib.db import outages

failures = []
outages.redis.noticed = failures.append

async def fails(start):
    failures.clear()
    started = start()
    while not failures:
        await asyncio.sleep(0.02)
    print(failures[0])
    return started

async def main():
    try:
        pubsub.check_redis()
    except Exception as error:
        print(error)
    try:
        celery.app.connection_for_read().ensure_connection(max_retries=0)
    except Exception as error:
        print(error)
    await fails(celery.offer_jobs)
    await fails(lambda: pubsub.publish("topic", "text"))
    await fails(lambda: asyncio.create_task(pubsub.Subscriber(print, print).run()))

asyncio.run(main())
"""


@contextmanager
def listening(certificate):
    """Gives its port, and all that it was sent. It hangs up on everyone."""
    context, heard = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    certificate.configure_cert(context)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), context.wrap_socket(self.request, server_side=True) as secured:
                heard.append(secured.recv(4096))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.server_address[1], heard
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "trusted_by", "is_heard"),
    [
        ("127.0.0.1", None, False),
        ("elsewhere.test", "the system", False),
        ("elsewhere.test", "the address", False),
        ("127.0.0.1", "the system", True),
    ],
)
def test_the_password_goes_only_to_a_server_that_proves_its_name(fresh, name, trusted_by, is_heard):
    authority, path = trustme.CA(), fresh.folder / "ca.pem"
    authority.cert_pem.write_to_path(path)
    with listening(authority.issue_cert(name)) as (port, heard):
        query = f"?ssl_ca_certs={path}" if trusted_by == "the address" else ""
        fresh.use(redis=f"rediss://:hunter2@127.0.0.1:{port}/0{query}")
        env = fresh.environment | ({"SSL_CERT_FILE": str(path)} if trusted_by == "the system" else {})
        done = subprocess.run([sys.executable, "-c", EVERY_CLIENT], env=env, capture_output=True, text=True, timeout=90)

    assert done.returncode == 0, done.stderr
    assert (b"hunter2" in b"".join(heard)) == is_heard
    assert ["CERTIFICATE_VERIFY_FAILED" in line for line in done.stdout.splitlines()] == [not is_heard] * 5


class SecuredRedis(Redis):
    def start(self):
        authority, self.authority = trustme.CA(), self.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.folder / "own.pem")
        self.url = f"rediss://:hunter2@127.0.0.1:{self.port}/0?ssl_ca_certs={self.authority}"
        options = f"--bind 127.0.0.1 --port 0 --tls-port {self.port} --tls-auth-clients no --requirepass hunter2"
        self._start(["redis-server", *options.split(), "--tls-cert-file", "own.pem", "--tls-key-file", "own.pem"])


def test_a_cluster_runs_over_tls_with_an_authority_of_its_own(installed):
    with SecuredRedis() as service:
        installed.use(redis=service.url.partition("?")[0])
        assert "ssl_ca_certs" in installed.run("doctor", status=1).stdout
        installed.use(redis=service.url)
        worker = installed.start("worker", "--beat").ready()
        installed.serve()

        assert installed.api().run(rounds=1)["end_reason"] == "completed"
        assert eventually(lambda: "runs 0 sessions" in installed.run("doctor").stdout)
        assert "MEETINGROOM_REDIS_URL" not in worker.log + installed.server.log
        installed.close()


def test_a_misspelt_option_does_not_turn_verifying_off(fresh):
    fresh.use(redis=f"rediss://127.0.0.1:{free_port()}/0?ssl_cert_reqs=Required")

    assert "Leave ssl_cert_reqs out" in fresh.run("worker", status=2).stderr
