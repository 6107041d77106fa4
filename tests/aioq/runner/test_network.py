"""Proxies and certificates. Every server here is the test's own, on loopback."""

import socket
import socketserver
import ssl
import threading

import pytest
import trustme

from aioq.client import Registry
from aioq.errors import Invalid
from tests.aioq.runner.mock_servers import ATTEMPT, Chat
from tests.support.services import free_port


class Socks(socketserver.BaseRequestHandler):
    """Speaks the SOCKS5 greeting, and then serves the request itself, as the server behind a proxy would."""

    def handle(self):
        self.request.recv(3, socket.MSG_WAITALL)
        self.request.sendall(self.server.greeting)
        if len(target := self.request.recv(10, socket.MSG_WAITALL)) == 10:
            self.server.ports.add(port := int.from_bytes(target[-2:]))
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            behind = self.server.behind[port]
            behind.RequestHandlerClass(self.request, self.client_address, behind)


@pytest.fixture
def socks(chat, relay, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.daemon_threads, server.greeting, server.ports = True, b"\x05\x00", set()
        server.behind = {chat.server_port: chat, relay.server_port: relay}
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_address[1]}")
        yield server
        server.shutdown()


@pytest.fixture
def private(tmp_path):
    """An endpoint under a private CA, whose certificate is in ca.pem."""
    ca, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert("127.0.0.1").configure_cert(context)
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Chat(context) as server:
        yield server


def test_a_socks_proxy_carries_the_run(user, socks):
    assert (user.measures("--practice").code, socks.ports) == (0, set(socks.behind))


def test_a_proxy_that_speaks_no_socks_is_named(user, socks, relay, monkeypatch):
    socks.greeting = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    for direct in ("", f"127.0.0.1:{relay.server_port}"):
        monkeypatch.setenv("NO_PROXY", direct)
        ended = user.measures()
        assert (ended.code, "(ALL_PROXY)" in ended.err, "Traceback" in ended.err) == (3, True, False)
        assert ("The probe" in ended.err) == bool(direct)


@pytest.mark.parametrize("side", ["registry", "endpoint"])
@pytest.mark.parametrize("answer", [None, (407, b""), (502, b"<html>Bad gateway</html>")])
def test_a_failing_proxy_is_named_without_its_password(user, relay, monkeypatch, side, answer):
    with Chat() as proxy:
        proxy.quirk = lambda request: answer
        address = f"127.0.0.1:{proxy.server_port if answer else free_port()}"
        monkeypatch.setenv("http_proxy", f"http://me:hunter2@{address}")
        monkeypatch.setenv("no_proxy", f"127.0.0.1:{relay.server_port}" * (side == "endpoint"))
        ended = user.measures()
    assert (ended.code, f"through the proxy http://{address} (http_proxy)" in ended.err) == (3, True)
    assert "NO_PROXY" in ended.err
    assert not any(words in ended.out + ended.err for words in ("hunter2", "Check --model"))


def test_a_refused_tunnel_names_the_proxy(user, private, monkeypatch):
    with Chat() as proxy:
        proxy.quirk = lambda request: (403, b"")
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        ended = user.measures("--base-url", private.url)
    assert f"cannot connect through the proxy {proxy.url} (HTTPS_PROXY) (403" in ended.err


@pytest.mark.parametrize("address", ["socks4://me:hunter2@127.0.0.1:1", "http://me:hunter2@127.0.0.1:x", "http://"])
def test_an_unusable_proxy_address_is_named_unless_it_is_not_needed(user, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address)
    ended = user.measures()
    assert (ended.code, "ALL_PROXY is not the address" in ended.err, "hunter2" in ended.err) == (3, True, False)
    monkeypatch.setenv("NO_PROXY", "[::1], fd00::/8, 127.0.0.1")
    assert user.measures("--practice").code == 0


@pytest.mark.parametrize("option", ["--base-url", "--server"])
def test_a_private_ca_is_named_as_the_cause(user, private, relay, option):
    ended = user.measures(option, private.url)
    assert (ended.code, private.requests, relay.posts(ATTEMPT)) == (3, [], [])
    assert ("SSL_CERT_FILE" in ended.err, "Check --model" in ended.err) == (True, False)


def test_a_private_ca_is_trusted_from_ssl_cert_file(user, private, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert user.measures("--practice", "--base-url", private.url).code == 0


def test_a_private_ca_is_trusted_from_the_systems_store(user, private, monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda self: self.load_verify_locations("ca.pem"))
    assert user.measures("--practice", "--concurrency", 1, "--base-url", private.url).code == 0


@pytest.mark.parametrize(("name", "cause"), [("absent.pem", "No such file"), ("notes.txt", "no certificate")])
def test_an_unusable_ssl_cert_file_is_named(user, private, monkeypatch, tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("Not a certificate.")
    monkeypatch.setenv("SSL_CERT_FILE", name)
    for option in ("--base-url", "--server"):
        ended = user.measures(option, private.url)
        assert (ended.code, f"SSL_CERT_FILE, {name}" in ended.err, cause in ended.err) == (3, True, True)


def test_a_registry_port_past_65535_is_refused_since_the_system_would_wrap_it_to_another():
    with pytest.raises(Invalid, match="not a registry's address"):
        Registry("http://registry.test:80000")
