"""Managing the keys of a library that this process does not serve."""

from leafid.core.errors import EmptyLibraryError
from leafid.core.roles import Role
from leafid.core.settings import Settings
from leafid.service import access
from leafid.store import keys
from leafid.store.schema import open_database


def create_key(settings: Settings, name: str, role: Role) -> str:
    with open_database(settings, write=True) as database:
        return access.create_key(database, name, role)


def list_keys(settings: Settings) -> list[keys.Key]:
    try:
        with open_database(settings, write=False) as database, database.read() as connection:
            return keys.list_keys(connection)
    except EmptyLibraryError:
        return []


def revoke_key(settings: Settings, name: str) -> None:
    with open_database(settings, write=True) as database:
        keys.revoke(database, name)
