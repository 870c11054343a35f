"""The page at `/` and the API explorer at `/docs`. Neither loads anything from another host."""

from pathlib import Path

from fastapi import FastAPI, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from leafid.web.installing import WEB, app_manifest, service_worker

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; img-src 'self' blob: data:"
)
# Trusted Types make the browser refuse any string as markup, so a species name cannot become a tag.
PAGE_POLICY = f"{_POLICY}; style-src 'self'; manifest-src 'self'; require-trusted-types-for 'script'"
DOCS_POLICY = f"{_POLICY}; style-src 'self' 'unsafe-inline'"

# Files have no version in their names: a browser must ask each time, or an upgrade would mix old and new.
_HEADERS = {
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
# Python would ask the system, and Windows' registry often calls a script text/plain, which no browser runs.
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        if media_type := _MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = media_type
        return response


def _page(name: str, policy: str) -> Response:
    headers = {**_HEADERS, "Content-Security-Policy": policy}
    return FileResponse(WEB / name, headers=headers, media_type="text/html")


def add_pages(app: FastAPI) -> None:
    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def index() -> Response:
        return _page("index.html", PAGE_POLICY)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return _page("docs.html", DOCS_POLICY)

    @app.get("/service-worker.js", include_in_schema=False)
    def worker() -> Response:
        return Response(service_worker(), headers=_HEADERS, media_type=_MEDIA_TYPES[".js"])

    @app.get("/app.webmanifest", include_in_schema=False)
    async def manifest(request: Request) -> Response:
        """Browsers send no key for it, so it does not name a private library."""
        service = request.app.state.service
        name = None if service.settings.require_key else service.mirror.contents.garden.name
        return JSONResponse(app_manifest(name), headers=_HEADERS, media_type="application/manifest+json")

    app.mount("/static/swagger", _Assets(packages=[("fastapi_offline", "static")]))
    app.mount("/static", _Assets(directory=WEB / "static"))
