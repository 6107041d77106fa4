"""The way to a server: the proxy that the environment names, and the certificates to trust."""

import os
import ssl
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio
import truststore

from aioq.errors import Invalid

# httpx passes on the last two as they are.
NETWORK_ERRORS = (httpx.HTTPError, ssl.SSLError, socksio.SOCKSError)
CONNECTION_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, socksio.SOCKSError)


def http_url(address: str) -> httpx.URL | None:
    try:
        url = httpx.URL(address)
    except (httpx.InvalidURL, ValueError):
        return None
    # The system would take port 80000 for 14464.
    return url if url.scheme in ("http", "https") and url.host and (url.port or 0) <= 65535 else None


class Route:
    """The proxy is chosen here because httpx does not tell which one it chose, and a failure must name it."""

    def __init__(self, url: httpx.URL) -> None:
        self._url = url
        self._proxy: httpx.Proxy | None = None
        # Words to put after the server's name. They never hold the proxy's password.
        self.via = ""
        proxies = getproxies()
        scheme = url.scheme if url.scheme in proxies else "all"
        if scheme in proxies and not (proxy_bypass(url.host) or proxy_bypass(url.netloc.decode())):
            variable = f"{scheme}_proxy" if f"{scheme}_proxy" in os.environ else f"{scheme.upper()}_PROXY"
            self._proxy = _read_proxy(proxies[scheme], variable)
            self.via = f" through the proxy {self._proxy.url.scheme}://{self._proxy.url.netloc.decode()} ({variable})"

    def transport_options(self) -> dict[str, Any]:
        if self._proxy and self._proxy.url.scheme == "https":
            self._proxy.ssl_context = _trusted_certificates()
        # Loading the trusted certificates is slow, and plain http has no use for them.
        verify = _trusted_certificates() if self._url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return {"proxy": self._proxy, "verify": verify}

    def advice(self, error: BaseException | None = None) -> str:
        """What to check after a failure, if the route may be its cause."""
        while error and not isinstance(error, ssl.SSLCertVerificationError):
            error = error.__cause__ or error.__context__
        if error:
            return (
                "The certificate is not trusted. If a private CA issued it, add that CA to the system's trust store, "
                "or name its PEM file in SSL_CERT_FILE, which replaces the store."
            )
        return f"Check the proxy, or add {self._url.host} to NO_PROXY." if self._proxy else ""


def _read_proxy(address: str, variable: str) -> httpx.Proxy:
    try:
        proxy = httpx.Proxy(address.strip() if "://" in address else f"http://{address.strip()}")
        if proxy.url.host and (proxy.url.port or 0) <= 65535 and "@" not in str(proxy.url):
            return proxy
    except (ValueError, httpx.InvalidURL):
        pass
    raise Invalid(f"{variable} is not the address of an http, https or socks5 proxy, such as http://proxy:3128.")


def _trusted_certificates() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if not (file or folder):
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        cause = "It holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise Invalid(f"Cannot use SSL_CERT_FILE, {file}: {cause}. Correct it, or unset it.") from error
