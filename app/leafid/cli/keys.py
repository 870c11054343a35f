"""`leafid keys`."""

import sys
from datetime import UTC, datetime
from typing import Annotated

from typer import Argument, Typer

from leafid.core.roles import Role

commands = Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@commands.command()
def create(
    name: Annotated[str, Argument(help="Who or what will use it")], role: Role = Role.IDENTIFY
) -> None:
    """Make a key and print it, this once."""
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import create_key

    print(create_key(load_settings(), name, role))
    print(f"This is the key {name}, with the role {role}. It cannot be shown again.", file=sys.stderr)


@commands.command("list")
def show() -> None:
    """Show the keys' names and roles."""
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import list_keys

    keys = list_keys(load_settings())
    for key in keys:
        revoked = f", revoked {_day(key.revoked_at)}" if key.revoked_at else ""
        print(f"{key.name:24} {key.role:10}  created {_day(key.created_at)}{revoked}")
    if not keys:
        print("There are no keys. Make one with `leafid keys create NAME --role ROLE`.", file=sys.stderr)


@commands.command()
def revoke(name: str) -> None:
    """End a key, on running servers too."""
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import revoke_key

    revoke_key(load_settings(), name)
    print(f"Revoked {name}.")


def _day(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).date().isoformat()
