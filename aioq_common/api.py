"""Public GET endpoints that describe themselves to OpenAPI."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view

from aioq.formats import schemas


def get_endpoint(
    operation: str,
    tag: str,
    body: Any,
    *,
    query: Any = None,
    errors: tuple[int, ...] = (),
    media_type: str = "",
) -> Callable[[Callable], Callable]:
    """Makes a public GET view, described in OpenAPI by its docstring and these arguments."""
    statuses = (*errors, *([400] if query else []), 503)
    describe = extend_schema(
        methods=["GET"],
        operation_id=operation,
        tags=[tag],
        parameters=[query] if query else [],
        responses={(200, media_type) if media_type else 200: body} | dict.fromkeys(statuses, schemas.Error),
    )
    hide_head = extend_schema(methods=["HEAD"], exclude=True)
    return lambda view: describe(hide_head(api_view(["GET", "HEAD"])(view)))
