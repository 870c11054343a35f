"""Errors as RFC 9457 problem documents. This is the one place where an error gets its HTTP status."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from leafid.api.plantnet.errors import PREFIX, plantnet_error
from leafid.core import errors
from leafid.service.fields import invalid_fields

MEDIA_TYPE = "application/problem+json"
STATUSES: Mapping[type, int] = {
    errors.AccessError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.SlowUploadError: 408,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
    errors.QuotaError: 429,
    errors.LeafidError: 503,
    errors.StorageFullError: 507,
}
HEADERS: Mapping[int, Mapping[str, str]] = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    413: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs")
    detail: str = Field(description="What happened and what to do, for people")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request was refused", "model": Problem},
    "5XX": {"description": "Try again later", "model": Problem},
}


def problem(
    path: str, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Every error response is built here."""
    headers = {**HEADERS.get(status, {}), **(headers or {})}
    detail = detail.encode(errors="replace").decode()  # it may quote the request
    if path.startswith(f"{PREFIX}/"):
        return plantnet_error(status, code, detail, headers)
    document = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    return JSONResponse(document.model_dump(), status, headers, MEDIA_TYPE)


def error_response(path: str, error: Exception) -> Response:
    if isinstance(error, HTTPException) and isinstance(error.__cause__, errors.LeafidError):
        error = error.__cause__  # FastAPI wraps what is raised while it reads a body
    if isinstance(error, RequestValidationError):
        error = invalid_fields(error.errors())
    if isinstance(error, errors.LeafidError):
        status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
        return problem(path, status, error.code, str(error))
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return problem(path, error.status_code, code, f"{error.detail}. See /docs.", error.headers)
    return problem(
        path, 500, "internal_error", "This is a fault in leafid. The server's log has the details."
    )


async def handle(request: Request, error: Exception) -> Response:
    return error_response(request.scope["path"], error)
