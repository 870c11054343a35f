"""Making and revoking keys."""

from datetime import UTC, datetime
from typing import Self

import segno
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import KNOWN_FILTERS, NEEDS_KEY, Caller, LinksDep, ServiceDep
from leafid.core.errors import ConflictError
from leafid.core.roles import Role
from leafid.service.access import Key, create_key
from leafid.service.fields import Text
from leafid.store import keys

router = APIRouter(prefix="/admin/keys", tags=["admin"], dependencies=[NEEDS_KEY])


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Text = Field(description="Who or what will use it")
    role: Role = Role.IDENTIFY


class Invitation(BaseModel):
    """Shown this once: only a hash of the key is stored."""

    name: str
    role: Role
    key: str
    url: str = Field(description="Opens the page with the key. It stands after `#`, so it reaches no log")
    qr_code: str = Field(description="Of `url`: a PNG as a data URL")


class KeyOut(BaseModel):
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None

    @classmethod
    def of(cls, key: Key) -> Self:
        revoked_at = datetime.fromtimestamp(key.revoked_at, UTC) if key.revoked_at else None
        created_at = datetime.fromtimestamp(key.created_at, UTC)
        return cls(name=key.name, role=key.role, created_at=created_at, revoked_at=revoked_at)


class KeyList(BaseModel):
    keys: list[KeyOut]


@router.get("", dependencies=[KNOWN_FILTERS])
async def list_keys(service: ServiceDep) -> KeyList:
    """Those that work and those that were revoked. LEAFID_ADMIN_TOKEN is not among them."""
    stored = await service.read(keys.list_keys)
    return KeyList(keys=[KeyOut.of(key) for key in stored if key.revoked_at or service.is_live(key)])


@router.post("", status_code=201)
async def make_key(body: KeyRequest, service: ServiceDep, links: LinksDep) -> Invitation:
    secret = await service.write(create_key, body.name, body.role)
    url = f"{links.base}/#/join/{secret}"
    qr_code = await service.compute(lambda: segno.make_qr(url).png_data_uri(scale=8))
    return Invitation(name=body.name, role=body.role, key=secret, url=url, qr_code=qr_code)


@router.post("/{name}/revoke")
async def revoke_key(name: str, caller: Caller, service: ServiceDep) -> KeyList:
    """It ends at once, on every server. A key cannot revoke itself, so that some admin key is always left."""
    if name in (caller.name, caller.given_name):
        raise ConflictError("This is the key that you are using. Sign in with another to revoke it.")
    await service.write(keys.revoke, name)
    return await list_keys(service)
