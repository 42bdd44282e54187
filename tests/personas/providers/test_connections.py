import ssl

import pytest
import trustme

from personas.providers import connections
from personas.providers.errors import Fault
from personas.providers.types import Kind
from tests.personas.providers.calling import call, delta, failure
from tests.scripted import Fail, Pause, Raw, Say, ScriptedProvider, events


@pytest.fixture
def authority(monkeypatch, tmp_path):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    connections._ssl_context.cache_clear()
    yield trusted
    connections._ssl_context.cache_clear()


@pytest.fixture
def signed_by():
    providers = []

    def start(authority):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        providers.append(ScriptedProvider(tls))
        return providers[-1]

    yield start
    for provider in providers:
        provider.close()


@pytest.mark.parametrize("kind", Kind)
def test_tls_is_verified(authority, signed_by, kind):
    assert call(signed_by(authority), "Secure.", kind=kind).text == "Secure."
    assert failure(signed_by(trustme.CA()), kind=kind).fault is Fault.LASTING


@pytest.mark.parametrize("over_tls", [False, True])
def test_a_stream_that_rests_loses_nothing_even_if_the_server_hangs_up(
    provider, authority, signed_by, monkeypatch, over_tls
):
    monkeypatch.setattr("personas.providers.wire.http.FEW_STREAMS", 0)
    monkeypatch.setattr("personas.providers.wire.http.REST_PER_STREAM", 1)
    provider = signed_by(authority) if over_tls else provider
    abrupt = Raw(events(delta(content="A")), Pause(0.05), events(delta("stop", content="B")), cut=True)

    assert call(provider, Say("A", Pause(0.05), "B", Pause(0.3), "C")).text == "ABC"
    assert call(provider, abrupt).text == "AB"


def test_a_redirect_is_not_followed(provider):
    error = failure(provider, Fail(307, "", {"Location": f"{provider.url}/chat/completions"}))

    assert (error.fault, len(provider.calls)) == (Fault.LASTING, 1)


def test_the_environments_proxy_is_used_for_other_hosts(monkeypatch):
    for name in ("all_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", ".inside.test")

    assert connections.proxy_for("https://models.test/v1") == "http://proxy.test:3128"
    assert connections.proxy_for("https://models.inside.test:8443/v1") is None
