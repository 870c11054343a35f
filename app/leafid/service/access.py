"""Making keys, and signing picture links with them."""

import hashlib
import hmac
import os
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leafid.core.errors import ConflictError, InputError
from leafid.core.roles import Role
from leafid.core.settings import Settings
from leafid.store import keys
from leafid.store.database import Database
from leafid.store.keys import Key as Key

ADMIN_TOKEN = "admin-token"
"""The name of LEAFID_ADMIN_TOKEN's key, and of the stored one that stands in while that is not set."""

LINK_SECONDS = 3600
_NAME = re.compile(r"\w[\w.@-]{0,63}")
_GRANT = re.compile(r"([0-9]{1,10})\.([0-9]{1,12})\.[0-9a-f]{32}")


def digest(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="surrogateescape")).hexdigest()


def create_key(database: Database, name: str, role: Role) -> str:
    """The new key's secret, which cannot be seen again."""
    if not _NAME.fullmatch(name) or name == ADMIN_TOKEN:
        raise InputError(f"A key's name is up to 64 letters, digits and . _ - @, and is not {ADMIN_TOKEN}.")
    secret = _new_secret()
    with database.write() as connection:
        if not keys.add(connection, name, role, digest(secret)):
            raise ConflictError(f"There is or was a key named {name!r}. Choose another name.")
    return secret


def token_file(settings: Settings) -> Path:
    return settings.data_dir / ADMIN_TOKEN


def make_first_token(database: Database, settings: Settings) -> str | None:
    """On a library's first start without LEAFID_ADMIN_TOKEN, make one and write it to a private file.

    A later start removes that file if its token no longer works.
    """
    with database.read() as connection:
        made_before = any(key.name == ADMIN_TOKEN for key in keys.list_keys(connection))
    if settings.admin_token:
        return None
    if made_before:
        remove_dead_token(database, settings)
        return None
    secret, file = _new_secret(), token_file(settings)
    with database.write() as connection:  # the key counts only once the file is written
        if not keys.add(connection, ADMIN_TOKEN, Role.ADMIN, digest(secret)):
            return None
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        with open(file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(secret + "\n")
            stream.flush()
            os.fsync(stream.fileno())
    return secret


def remove_dead_token(database: Database, settings: Settings) -> Path | None:
    """Remove a token file that does not open this library, and return where it was."""
    file = token_file(settings)
    with database.read() as connection:
        stored = keys.list_keys(connection)
    with suppress(OSError):  # there is none, or it is another user's
        written = digest(file.read_text(errors="replace"))
        if not any(key.sha256 == written and not key.revoked_at for key in stored):
            file.unlink()
            return file
    return None


@dataclass(frozen=True)
class Links:
    """Builds the addresses of reference pictures.

    An `<img>` cannot send a key. So on a closed service each address carries a grant, signed with the
    caller's key: it opens that one picture for one to two hours, or until the key is revoked.
    """

    base: str = ""
    signer: Key | None = None

    def picture(self, reference_id: int) -> str:
        url = f"{self.base}/references/{reference_id}/picture"
        if self.signer is None:
            return url
        expiry = (int(time.time()) // LINK_SECONDS + 2) * LINK_SECONDS  # steady for an hour, so caches work
        return f"{url}?grant={_grant(self.signer, expiry, reference_id)}"


def public_links(settings: Settings, *, request_url: str = "", signer: Key | None = None) -> Links:
    """Under LEAFID_PUBLIC_URL, else under the address that was asked, else as bare paths."""
    return Links((settings.public_url or request_url).rstrip("/"), signer)


def grant_is_good(grant: str, reference_id: int, live_keys: Iterable[Key]) -> bool:
    parts = _GRANT.fullmatch(grant)
    if not parts or int(parts[2]) < time.time():
        return False
    signers = (key for key in live_keys if key.id == int(parts[1]))
    return any(hmac.compare_digest(grant, _grant(key, int(parts[2]), reference_id)) for key in signers)


def _grant(key: Key, expiry: int, reference_id: int) -> str:
    signature = hmac.digest(key.sha256.encode(), f"{expiry} {reference_id}".encode(), "sha256")
    return f"{key.id}.{expiry}.{signature[:16].hex()}"


def _new_secret() -> str:
    return "leafid_" + secrets.token_urlsafe(32)
