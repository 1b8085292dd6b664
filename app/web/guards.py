"""Refuse requests from other sites, and limit the size of request bodies."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

# Any port is accepted, because an SSH tunnel may give the server another one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str) -> Response:
    """Return an error response with a message for the page to show."""
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


async def only_own_page(
    request: Request, serve: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Serve a request only if its `Host` and `Origin` headers name this server."""
    host = request.headers.get("host", "").lower()
    if not _OWN_HOST.fullmatch(host):
        return refusal(403, "this server answers only to 127.0.0.1 and localhost")
    if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return refusal(403, "requests from other sites are refused")
    response = await serve(request)
    response.headers.update(_HEADERS)
    return response


async def limited_body(request: Request, limit: int) -> bytes:
    """Read the body, but stop once it is longer than `limit`, so that the caller can refuse it."""
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limit:
            break
    return bytes(data)
