"""Answering an admin with a picture of a reference or of a contribution."""

from collections.abc import Callable
from typing import Literal

from fastapi import Response
from sqlalchemy import Connection

from leafid.core.records import PictureKind
from leafid.service.display import display_copy
from leafid.service.runtime import Service

ShownKind = Literal[PictureKind, "preview"]
"""A preview is made from the original when it is asked for."""


async def private_picture(
    service: Service, stored: Callable[[Connection, int, PictureKind], bytes], owner_id: int, kind: ShownKind
) -> Response:
    data = await service.read(stored, owner_id, "original" if kind == "preview" else kind)
    if kind == "original":  # whatever someone uploaded, so a browser must save it and never show it
        headers = {"Content-Disposition": "attachment"}
        return Response(data, media_type="application/octet-stream", headers=headers)
    if kind == "preview":
        data = (await service.run(display_copy, data)).jpeg
    return Response(data, media_type="image/jpeg")
