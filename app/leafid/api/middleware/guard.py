"""Who may call what. It goes by the path, so it is decided before any of the body is read."""

import re

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from leafid.api.problems import error_response
from leafid.core.errors import AccessError, ForbiddenError
from leafid.core.roles import Role
from leafid.service.access import Key, grant_is_good
from leafid.service.runtime import Service

ADMIN = "/admin"
OPEN = re.compile(
    r"/|/(healthz|readyz|whoami|docs|openapi\.json|favicon\.ico|service-worker\.js|app\.webmanifest)|/static/.*"
)
PICTURE = re.compile(r"/references/([0-9]{1,10})/picture")


def needed_role(path: str, *, require_key: bool) -> Role | None:
    if path.startswith(ADMIN):
        return Role.ADMIN
    if path.startswith("/contributions"):
        return Role.CONTRIBUTE
    return Role.IDENTIFY if require_key and not OPEN.fullmatch(path) else None


async def presented_key(request: HTTPConnection, service: Service) -> Key | None:
    """None if the request has no key. Addresses end up in logs, so admin routes take none from there."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = "" if request.scope["path"].startswith(ADMIN) else request.query_params.get("api-key", "")
    if not secret.strip():
        return None
    key = await service.find_key(secret)
    if key is None:
        raise AccessError("The key is unknown or has been revoked.")
    return key


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self.app
        if scope["type"] == "http":
            request = HTTPConnection(scope)
            try:
                request.state.key = await _check(request, request.app.state.service)
            except AccessError as error:
                respond = error_response(scope["path"], error)
        await respond(scope, receive, send)


async def _check(request: HTTPConnection, service: Service) -> Key | None:
    path = request.scope["path"]
    role = needed_role(path, require_key=service.settings.require_key)
    if role is None:
        return None
    picture = PICTURE.fullmatch(path)
    if picture and grant_is_good(request.query_params.get("grant", ""), int(picture[1]), service.live_keys()):
        return None
    key = await presented_key(request, service)
    if key is None:
        raise AccessError(f"This needs a key with the role `{role}`. Send `Authorization: Bearer <key>`.")
    if not key.role.covers(role):
        raise ForbiddenError(f"This needs a key with the role `{role}`, and this key's role is `{key.role}`.")
    return key


class PublicCors:
    """Lets the allowed origins call everything but the admin routes."""

    def __init__(self, app: ASGIApp, *, origins: tuple[str, ...]) -> None:
        self.app = app
        self.public = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=("GET", "POST"),
            allow_headers=("*",),
            expose_headers=("Retry-After", "X-Request-ID"),
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self.app if scope.get("path", "").startswith(ADMIN) else self.public)(scope, receive, send)
