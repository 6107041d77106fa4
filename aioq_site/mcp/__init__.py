"""The MCP door, for agents."""

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponse:
    # The SDK takes 25 MB, which a worker that no agent calls should not pay.
    from aioq_site.mcp.transport import answer

    return async_to_sync(answer)(request)
