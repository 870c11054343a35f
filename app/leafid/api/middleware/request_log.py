"""An id, safe headers, a log line and a count for each request."""

import logging
import re
import secrets
import time
from http import HTTPMethod
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafid.api.metrics import Metrics
from leafid.api.problems import error_response

CLIENT_LEFT = 499
DEFAULT_HEADERS = ((b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store"))
"""For a response that does not set them itself. So nothing is cached unless its route allows it."""
_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")

log = logging.getLogger("leafid.request")


class RequestLog:
    """The query string is never logged: it can hold a key or a position."""

    def __init__(self, app: ASGIApp, *, metrics: Metrics) -> None:
        self.app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.monotonic(), CLIENT_LEFT
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _ID.fullmatch(offered) else secrets.token_hex(8)
        added = [(b"x-request-id", request_id.encode()), *DEFAULT_HEADERS]

        async def noted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                own = dict(headers := list(message.get("headers", ())))
                message["headers"] = headers + [pair for pair in added if pair[0] not in own]
            await send(message)

        try:
            await self.app(scope, receive, noted)
        except ClientDisconnect:
            pass
        except Exception as error:
            log.exception("id=%s failed", request_id)
            if status == CLIENT_LEFT:
                await error_response(scope["path"], error)(scope, receive, noted)
        finally:
            self._record(scope, request_id, status, time.monotonic() - started)

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        self._metrics.count_request(method, getattr(scope.get("route"), "path", "other"), status, seconds)
        # A key that follows "&" or an escaped "?" by mistake would be part of the path.
        path = quote(re.split(r"[?&=]", scope["path"], maxsplit=1)[0][:200], errors="replace")
        key = scope.get("state", {}).get("key")
        line = "id=%s method=%s path=%s status=%d ms=%.1f caller=%s"
        log.info(line, request_id, method, path, status, 1000 * seconds, key.name if key else "-")
