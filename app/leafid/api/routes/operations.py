"""Routes for load balancers and monitoring."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from leafid.api.dependencies import ServiceDep
from leafid.api.middleware.guard import presented_key
from leafid.core.errors import NotReadyError
from leafid.core.roles import Role
from leafid.core.types import Method

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: str = "ok"


class Readiness(Health):
    method: Method
    workers: int
    upgrading: int = Field(description="References that photos of foliage still wait for")
    index_lag_seconds: float = Field(description="Since the index was last known to equal the store")


class Identity(BaseModel):
    name: str | None
    role: Role | None
    require_key: bool = Field(description="Whether identifying needs a key")


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz")
async def readiness(service: ServiceDep) -> Readiness:
    """The workers are warm and the index is whole. A database outage does not change that."""
    await service.require_described()
    if not (workers := service.pool.warm_workers):
        raise NotReadyError("No worker is warm. Try again in a moment.")
    lag = round(service.mirror.lag, 3)
    return Readiness(
        method=service.settings.method,
        workers=workers,
        upgrading=service.mirror.contents.to_upgrade,
        index_lag_seconds=lag,
    )


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def metrics(request: Request) -> Response:
    """In Prometheus' text format."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/whoami")
async def whoami(request: Request, service: ServiceDep) -> Identity:
    """The name and role of the key that was sent, if any."""
    key = await presented_key(request, service)
    name, role = (key.name, key.role) if key else (None, None)
    return Identity(name=name, role=role, require_key=service.settings.require_key)
