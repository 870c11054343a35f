"""Putting the HTTP application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from leafid.api import problems
from leafid.api.metrics import Metrics
from leafid.api.middleware.body_limits import BodyLimits
from leafid.api.middleware.guard import Guard, PublicCors
from leafid.api.middleware.public_lists import PublicLists
from leafid.api.middleware.request_log import RequestLog
from leafid.api.openapi import DESCRIPTION, DocumentedApp
from leafid.api.plantnet import routes as plantnet
from leafid.api.routes import (
    admin_folders,
    admin_keys,
    admin_references,
    admin_species,
    admin_usage,
    contributions,
    garden,
    identify,
    measure,
    operations,
    preview,
    species,
    traits,
)
from leafid.core.errors import LeafidError
from leafid.core.settings import Settings
from leafid.service.runtime import running_service
from leafid.service.workers.pool import Pool
from leafid.web.routes import add_pages

ROUTERS = (
    identify.router,
    preview.router,
    measure.router,
    traits.router,
    species.router,
    garden.router,
    plantnet.router,
    contributions.router,
    admin_folders.router,
    admin_references.router,
    admin_species.router,
    admin_keys.router,
    admin_usage.router,
    operations.router,
)


def create_app(settings: Settings, *, pool: Pool | None = None) -> FastAPI:
    """Its lifespan owns the store, the index and, unless a pool is given, the workers."""
    metrics = Metrics()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with running_service(settings, pool) as service:
            app.state.service, app.state.metrics = service, metrics
            metrics.watch(service)
            yield

    app = DocumentedApp(
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        title="leafid",
        summary="Names the species of a leaf from a photo, among the species of your own collection.",
        description=DESCRIPTION,
        version="1",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(
            (LeafidError, HTTPException, RequestValidationError), problems.handle
        ),
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in ROUTERS:
        app.include_router(router, responses=None if router is plantnet.router else problems.DOCUMENTED)
    add_pages(app)

    # The last one added sees a request first.
    app.add_middleware(PublicLists, closed=settings.require_key)
    app.add_middleware(BodyLimits, settings=settings)
    app.add_middleware(Guard)
    if settings.cors_origins:
        app.add_middleware(PublicCors, origins=settings.cors_origins)
    app.add_middleware(RequestLog, metrics=metrics)
    return app
