"""Limits on request bodies: their size, their pace, and the memory that all of them hold together."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafid.core.errors import BusyError, SlowUploadError, TooLargeError
from leafid.core.settings import MEGABYTE, Settings

PLAIN_BODY_BYTES = 200_000
SLOWEST_BYTES_PER_SECOND = 500  # a phone with hardly any signal sends 3000, which several photos may share


class BodyLimits:
    """A route that takes pictures raises its own limit, through `request.state.body_limit`."""

    def __init__(self, app: ASGIApp, *, settings: Settings) -> None:
        self.app = app
        self._patience = settings.upload_timeout
        self._free = max(settings.upload_memory_mb, settings.max_upload_mb) * MEGABYTE

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        state, patience = scope.setdefault("state", {}), self._patience
        received, complete = 0, False

        async def limited() -> Message:
            nonlocal received, complete, patience
            if complete:  # now it waits for a disconnect
                return await receive()
            limit = state.get("body_limit", PLAIN_BODY_BYTES)
            if not received:
                _check_size(int(Headers(scope=scope).get("content-length", 0)), limit)
            asked = time.monotonic()
            message = await _next(receive, patience)
            size, complete = len(message.get("body", b"")), not message.get("more_body")
            # Waiting uses patience up and bytes earn it back, but a fast start buys no slow finish.
            earned = size / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - asked)
            patience = min(patience + earned, self._patience)
            received += size
            self._free -= size
            _check_size(received, limit)
            if self._free < 0:
                raise BusyError("The server is holding all the uploads that it can. Try again in a moment.")
            return message

        try:
            await self.app(scope, limited, send)
        finally:
            self._free += received


def _check_size(size: int, limit: float) -> None:
    if size > limit:
        raise TooLargeError(f"The request is larger than {limit / MEGABYTE:g} MB. Send less.")


async def _next(receive: Receive, seconds: float) -> Message:
    try:
        async with asyncio.timeout(seconds):
            return await receive()
    except TimeoutError:
        raise SlowUploadError(
            "The upload stalled or was too slow. Try again, or send a smaller file."
        ) from None
