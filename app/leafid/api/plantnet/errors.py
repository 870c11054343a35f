"""Errors under `/v2`, in the shape and with the statuses that Pl@ntNet's clients expect."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from leafid.core.errors import AccessError, NoLeafError

PREFIX = "/v2"
_BY_CODE = {NoLeafError.code: (404, "Species not found"), AccessError.code: (401, "Bad token")}


class PlantNetError(BaseModel):
    status_code: int = Field(serialization_alias="statusCode")
    error: str = Field(description="The status in words")
    message: str


def plantnet_error(status: int, code: str, detail: str, headers: Mapping[str, str]) -> JSONResponse:
    status, message = _BY_CODE.get(code, (400 if status == 422 else status, detail))
    body = PlantNetError(status_code=status, error=HTTPStatus(status).phrase, message=message)
    return JSONResponse(body.model_dump(by_alias=True), status, headers)
