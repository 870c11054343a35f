"""Saving a weak signal's bytes: ETags on the public lists, and compression for those and for the page."""

import hashlib
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LISTS = re.compile(r"/species(/.*)?|/garden|/traits|/v2/(species|projects.*)")
PAGE = re.compile(r"/|/static/.*|/service-worker\.js|/openapi\.json")
GZIP_LEVEL = 5


class PublicLists:
    """A closed library's lists hold links signed with the caller's key, so no cache may keep them."""

    def __init__(self, app: ASGIApp, *, closed: bool) -> None:
        self.app = app
        self._cache_control = "no-store" if closed else "private, no-cache"
        self._lists = GZipMiddleware(self._tagged, compresslevel=GZIP_LEVEL)
        self._page = GZipMiddleware(app, compresslevel=GZIP_LEVEL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope.get("method") == "GET" else ""
        respond = self._lists if LISTS.fullmatch(path) else self._page if PAGE.fullmatch(path) else self.app
        await respond(scope, receive, send)

    async def _tagged(self, scope: Scope, receive: Receive, send: Send) -> None:
        messages: list[Message] = []

        async def hold(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, hold)
        start, *parts = messages
        if start["status"] == 200:
            body = b"".join(part["body"] for part in parts)
            tag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
            # A weak tag, since it is the same when the body is compressed.
            headers = {"ETag": f"W/{tag}", "Cache-Control": self._cache_control}
            if tag in Headers(scope=scope).get("if-none-match", ""):
                return await Response(status_code=304, headers=headers)(scope, receive, send)
            MutableHeaders(scope=start).update(headers)
        for message in messages:
            await send(message)
