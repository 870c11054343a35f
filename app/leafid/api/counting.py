"""Counting how each identification ends, also one that is refused before its photos are read."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from leafid.api.uploads import UploadRoute
from leafid.core.errors import InputError, LeafidError
from leafid.service.identify.answers import Answer


def count_answer(request: Request, answer: Answer) -> None:
    request.state.answered = True
    request.app.state.metrics.count_stages(answer.timing_ms)
    request.app.state.service.usage.count_answer(answer)


class IdentifyRoute(UploadRoute):
    """Counts a refused POST, unless its route has called `count_answer`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_and_count(request: Request) -> Response:
            try:
                return await handle(request)
            except (LeafidError, RequestValidationError) as error:
                if request.method == "POST" and not hasattr(request.state, "answered"):
                    request.app.state.service.usage.count_refusal(getattr(error, "code", InputError.code))
                raise

        return handle_and_count
