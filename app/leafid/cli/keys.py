"""`leafid keys`."""

import argparse
import sys
from datetime import UTC, datetime
from typing import Any

from leafid.core.roles import Role


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("keys", help="create, list and revoke API keys")
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    create = actions.add_parser("create", help="make a key and print it, this once")
    create.add_argument("name", help="who or what will use it")
    create.add_argument("--role", choices=[role.value for role in Role], default=Role.IDENTIFY.value)
    create.set_defaults(run=run_create)
    actions.add_parser("list", help="show the keys' names and roles").set_defaults(run=run_list)
    revoke = actions.add_parser("revoke", help="end a key, on running servers too")
    revoke.add_argument("name")
    revoke.set_defaults(run=run_revoke)


def run_create(args: argparse.Namespace) -> int:
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import create_key

    print(create_key(load_settings(), args.name, Role(args.role)))
    print(
        f"This is the key {args.name}, with the role {args.role}. It cannot be shown again.", file=sys.stderr
    )
    return 0


def run_list(args: argparse.Namespace) -> int:
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import list_keys

    keys = list_keys(load_settings())
    for key in keys:
        revoked = f", revoked {_day(key.revoked_at)}" if key.revoked_at else ""
        print(f"{key.name:24} {key.role:10}  created {_day(key.created_at)}{revoked}")
    if not keys:
        print("There are no keys. Make one with `leafid keys create NAME --role ROLE`.", file=sys.stderr)
    return 0


def run_revoke(args: argparse.Namespace) -> int:
    from leafid.core.settings import load_settings
    from leafid.service.library.keys import revoke_key

    revoke_key(load_settings(), args.name)
    print(f"Revoked {args.name}.")
    return 0


def _day(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).date().isoformat()
