"""A registry's HTTP API, as seen by someone who does not trust it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self

import httpx

from aioq import errors
from aioq.errors import AioqError, Invalid, Problem, Unavailable
from aioq.formats.jsonfile import parse_json
from aioq.formats.records import CERT_ID
from aioq.formats.signatures import KEY_DOCUMENT_PATH, PublicKey, read_key_document
from aioq.network import NETWORK_ERRORS, Route, http_url
from aioq.retrying import TryAgain, retry_after, with_retries
from aioq.scoring.bands import REFERENCE_PATH
from aioq.terminal import printable
from aioq.verification.source import Source

MAX_ANSWER = 64 << 20
MAX_LINE = 1 << 20
_REFUSALS = {
    kind.code: kind
    for kind in (
        errors.Invalid,
        errors.Unauthenticated,
        errors.Forbidden,
        errors.NotFound,
        errors.AttemptUsed,
        errors.AttemptExpired,
        errors.TooLarge,
    )
}


def refusal(response: httpx.Response, body: bytes, route: Route) -> AioqError:
    """The error that a response stands for, with the registry's own words where it gave any."""
    try:
        document = parse_json(body, "The answer")
    except Invalid:
        document = None
    match document:
        case {"error": str(code), "message": str(message)}:
            details = document["details"] if isinstance(document.get("details"), list) else []
            problems = [
                Problem(printable(detail.get("field", "")), printable(detail.get("message", "")))
                for detail in details
                if isinstance(detail, dict)
            ]
            error = _REFUSALS.get(code, Unavailable)(printable(message[:1000]), problems)
            error.extra = {key: value for key, value in document.items() if key not in ("error", "message", "details")}
            return error
    if response.has_redirect_location:
        return Unavailable(f"{response.url} redirects to {response.headers['Location']}. Use that address instead.")
    advice = " Give the registry's home address, with no page after it." if response.status_code == 404 else ""
    what = f"{response.url} answered {response.status_code}{route.via}, and not as a registry does."
    return Unavailable(f"{what}{advice} {route.advice()}".strip())


class Registry(Source):
    """Follows no redirect and no link, so nothing is sent to, or trusted from, any other address."""

    def __init__(
        self,
        base_url: str,
        transport: httpx.BaseTransport | None = None,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.say = say
        self.base_url = base_url.strip().rstrip("/")
        if not (url := http_url(self.base_url)) or url.query or url.fragment:
            raise Invalid(f"{base_url!r} is not a registry's address, such as https://registry.example.org.")
        self._route = Route(url)
        self.http = httpx.Client(
            base_url=url,
            transport=transport or httpx.HTTPTransport(**self._route.transport_options()),
            timeout=httpx.Timeout(60, connect=10),
            headers={"Accept-Encoding": "gzip"},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.http.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (*NETWORK_ERRORS, httpx.InvalidURL, UnicodeError) as error:
            what = f"No answer from {self.base_url}{self._route.via}: {str(error) or type(error).__name__}"
            raise Unavailable(f"{what}\n{self._route.advice(error)}".strip()) from error

    def _open(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A successful response whose body is still to be read. Anything else raises."""
        with self._reaching():
            response = self.http.send(self.http.build_request(method, path, **options), stream=True)
            # Compression in layers could unpack to any size before a limit sees it.
            safe = response.headers.get("Content-Encoding", "identity") in ("identity", "gzip")
            if safe and response.is_success:
                return response
            with closing(response):
                if not safe:
                    raise Unavailable(f"The answer from {path} is compressed in a way that was not asked for.")
                error = refusal(response, next(response.iter_bytes(MAX_LINE), b""), self._route)
        if response.status_code == 429:
            raise TryAgain(error, retry_after(response.headers) or Unavailable.retry_after, rate_limited=True)
        raise error

    def _on_wait(self, failure: TryAgain, seconds: float) -> None:
        if failure.rate_limited:
            self.say(f"The registry's rate limit is reached. Waiting {seconds:.0f} s.")

    def _chunks(self, path: str, params: dict[str, Any]) -> Iterator[bytes]:
        with closing(with_retries(self._open, self._on_wait)("GET", path, params=params)) as response, self._reaching():
            yield from response.iter_bytes()

    def read(self, path: str, **params: Any) -> bytes:
        body = bytearray()
        for chunk in self._chunks(path, params):
            body += chunk
            if len(body) > MAX_ANSWER:
                raise Unavailable(f"The answer from {path} is over {MAX_ANSWER >> 20} MiB.")
        return bytes(body)

    def get(self, path: str, **params: Any) -> Any:
        return parse_json(self.read(path, **params), f"The answer from {self.base_url}{path}")

    def lines(self, path: str, **params: Any) -> Iterator[bytes]:
        """The lines of a long answer, as they arrive."""
        rest = b""
        for chunk in self._chunks(path, params):
            *whole, rest = (rest + chunk).split(b"\n")
            yield from filter(None, whole)
            if len(rest) > MAX_LINE:
                raise Unavailable(f"A line from {path} is over {MAX_LINE >> 20} MiB.")
        if rest:
            yield rest

    def record(self, cert_id: str) -> Any:
        if not CERT_ID.fullmatch(cert_id):
            raise Invalid("That is not a record's id.")
        return self.get(f"/api/certifications/{cert_id}")

    def inclusion_proof(self, cert_id: str, kind: str) -> Any:
        return self.get("/api/log/proof/inclusion", id=cert_id, kind=kind)

    def consistency_proof(self, old_size: int, size: int) -> Any:
        return self.get("/api/log/proof/consistency", **{"from": old_size, "to": size})

    def reference(self, sha256: str) -> bytes:
        return self.read(REFERENCE_PATH, sha256=sha256)

    def keys(self) -> dict[str, PublicKey]:
        return read_key_document(self.get(KEY_DOCUMENT_PATH))
