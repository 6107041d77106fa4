"""The MCP server, for agents."""

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from aioq.errors import AioqError
from aioq_site.http.errors import error_response
from aioq_site.http.json_bodies import LARGE_BODY, read_body
from aioq_site.http.rate_limits import spend


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponse:
    length = request.META.get("CONTENT_LENGTH")
    try:
        # A tool's own allowance is spent only after the SDK has parsed the body.
        if int(length or 0) >= LARGE_BODY:
            spend(request, "large-mcp")
        body = read_body(request, length)
    except AioqError as refusal:
        return error_response(refusal)
    # The SDK takes 25 MB, which a worker that no agent calls should not pay.
    from aioq_site.mcp.transport import answer

    return async_to_sync(answer)(request, body)
