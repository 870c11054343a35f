"""Putting the HTTP application together."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from leafid.api import problems
from leafid.api.metrics import Metrics
from leafid.api.middleware.body_limits import BodyLimits
from leafid.api.middleware.guard import Guard, PublicCors
from leafid.api.middleware.request_log import RequestLog
from leafid.api.plantnet import routes
from leafid.api.routes import (
    admin_references,
    admin_species,
    contributions,
    identify,
    measure,
    operations,
    species,
)
from leafid.core.errors import LeafidError
from leafid.service.runtime import Service
from leafid.web.routes import add_pages

ROUTERS = (
    identify.router,
    measure.router,
    species.router,
    routes.router,
    contributions.router,
    admin_references.router,
    admin_species.router,
    operations.router,
)


def create_app(service: Service) -> FastAPI:
    """The application around a service from `running_service`, which must outlive it."""
    app = FastAPI(
        title="leafid",
        summary="Names the species of a leaf from a photo, among the species of your own collection.",
        version="1",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=problems.DOCUMENTED,
        exception_handlers=dict.fromkeys(
            (LeafidError, HTTPException, RequestValidationError), problems.handle
        ),
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service, app.state.metrics = service, Metrics()
    app.state.metrics.watch(service)
    for router in ROUTERS:
        app.include_router(router)
    add_pages(app)

    # The last one added sees a request first.
    app.add_middleware(BodyLimits, settings=service.settings)
    app.add_middleware(Guard)
    if service.settings.cors_origins:
        app.add_middleware(PublicCors, origins=service.settings.cors_origins)
    app.add_middleware(RequestLog, metrics=app.state.metrics)
    return app
