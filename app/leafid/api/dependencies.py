"""What routes ask for. These are coroutines, since FastAPI would send plain functions to a thread."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from leafid.core.errors import AccessError, InputError
from leafid.core.records import MAX_TEXT
from leafid.service.access import Key, Links, public_links
from leafid.service.runtime import Service

MAX_ID = 2**31 - 1
MAX_PAGE = 1000


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


async def _links(request: Request, service: ServiceDep) -> Links:
    signer = request.state.key if service.settings.require_key else None
    return public_links(service.settings, request_url=str(request.base_url), signer=signer)


async def _caller(request: Request) -> Key:
    """The key that `guard` has checked. Asking for it also closes a route whose path the guard misses."""
    key: Key | None = request.state.key
    if key is None:
        raise AccessError("Send a key as `Authorization: Bearer <key>`.")
    return key


async def _check_filters(request: Request) -> None:
    """A filter that was ignored would select more than the caller asked for."""
    known = [field.alias for field in request.scope["route"].dependant.query_params]
    for name in request.query_params:
        if name not in known:
            choice = f"Use {', '.join(f'`{each}`' for each in known)}." if known else "This route takes none."
            raise InputError(f"There is no filter `{name[:50]}`. {choice}")
        if len(request.query_params.getlist(name)) > 1:
            raise InputError(f"`{name}` is given more than once. Send one request for each value.")


LinksDep = Annotated[Links, Depends(_links)]
NEEDS_KEY = Depends(_caller)
KNOWN_FILTERS = Depends(_check_filters)
Caller = Annotated[Key, NEEDS_KEY]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]
After = Annotated[int, Query(ge=0, le=MAX_ID, description="The `next` of the page before")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
SpecimenFilter = Annotated[
    str | None, Query(max_length=MAX_TEXT, pattern=r"^[^\x00]*$", description="Exactly this specimen")
]
Words = Annotated[str, Query(max_length=200, description="Words that must all be found, in either case")]
