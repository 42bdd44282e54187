import ssl
import sys
from contextlib import closing

import pytest
import trustme

from meetingroom.lib import network
from personas.providers.errors import Fault
from personas.providers.types import Kind
from tests.personas.providers.calling import call, delta, failure
from tests.proxy import Proxy
from tests.scripted import Fail, Pause, Raw, Say, ScriptedProvider, events


@pytest.fixture
def authority(monkeypatch, tmp_path):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    network.ssl_context.cache_clear()
    yield trusted
    network.ssl_context.cache_clear()


@pytest.fixture
def signed_by():
    providers = []

    def start(authority):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", "models.test").configure_cert(tls)
        providers.append(ScriptedProvider(tls))
        return providers[-1]

    yield start
    for provider in providers:
        provider.close()


@pytest.mark.parametrize("kind", Kind)
def test_tls_is_verified(authority, signed_by, kind):
    assert call(signed_by(authority), "Secure.", kind=kind).text == "Secure."
    assert failure(signed_by(trustme.CA()), kind=kind).fault is Fault.PERMANENT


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

    assert (error.fault, len(provider.calls)) == (Fault.PERMANENT, 1)


@pytest.fixture
def environment(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return monkeypatch.setenv


@pytest.fixture
def behind_a_proxy(authority, signed_by, provider):
    """A provider whose name only the proxy knows."""
    with closing(Proxy(signed_by(authority), password="s3cret/")) as proxy:
        yield proxy


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTPS_PROXY", "http://"), ("https_proxy", ""), ("ALL_PROXY", "socks5://"), ("all_proxy", "socks5h://")],
)
def test_calls_and_lists_go_through_the_proxy(behind_a_proxy, environment, kind, variable, scheme):
    proxy, url = behind_a_proxy, "https://models.test/v1"
    environment(variable, f"{scheme}me:s3cret%2F@{proxy.address}")

    assert call(proxy.provider, "Through.", kind=kind, base_url=url).text == "Through."
    assert (set(proxy.asked_for), bool(proxy.provider.fetched)) == ({"models.test:443"}, True)
    assert "Proxy-Authorization" not in proxy.provider.calls[0].headers


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("scheme", ["http", "socks"])
def test_a_proxy_that_refuses_is_named_without_its_password(behind_a_proxy, environment, kind, scheme):
    environment("ALL_PROXY", f"{scheme}://me:mistyped@{behind_a_proxy.address}")
    error = failure(behind_a_proxy.provider, kind=kind, base_url="https://models.test/v1")

    assert (error.fault, error.usage) == (Fault.PERMANENT, None)
    assert "through the proxy 127.0.0.1" in error.message
    assert "mistyped" not in str(error)


@pytest.mark.parametrize("kind", Kind)
def test_no_proxy_is_obeyed(behind_a_proxy, environment, provider, monkeypatch, kind):
    monkeypatch.setattr(network, "LOOPBACK_NAMES", ())
    environment("ALL_PROXY", f"socks5://{behind_a_proxy.address}")
    environment("NO_PROXY", "inside.test, 127.0.0.0/8")

    assert (call(provider, "Direct.", kind=kind).text, behind_a_proxy.asked_for) == ("Direct.", [])


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("value", ["socks4://me:hidden@127.0.0.1:1", "http://me:hidden@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_a_clear_error(provider, environment, monkeypatch, kind, value):
    monkeypatch.setattr(network, "LOOPBACK_NAMES", ())
    environment("ALL_PROXY", value)
    error = failure(provider, kind=kind)

    assert (error.fault, provider.calls) == (Fault.PERMANENT, [])
    assert str(error).startswith("ALL_PROXY is not an address")
    assert "hidden" not in str(error)


def test_no_proxy_takes_domains(environment):
    environment("https_proxy", "proxy.test:3128")
    environment("no_proxy", ".inside.test")

    assert network.proxy_for("https://models.test/v1") == "http://proxy.test:3128"
    assert network.proxy_for("https://models.inside.test:8443/v1") is None


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the store is no file.")
@pytest.mark.parametrize("kind", Kind)
def test_the_systems_certificates_are_trusted(authority, signed_by, monkeypatch, tmp_path, kind):
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    store = ssl.get_default_verify_paths()._replace(openssl_cafile=str(tmp_path / "ca.pem"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: store)

    assert call(signed_by(authority), "Secure.", kind=kind).text == "Secure."
