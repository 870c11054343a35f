"""`leafid serve`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any

from leafid.cli.arguments import positive_int


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("serve", help="run the service", description="Run the HTTP service.")
    parser.add_argument(
        "--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: loopback)"
    )
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")
    parser.add_argument(
        "--workers", type=positive_int, help="worker processes (default: one per usable core)"
    )
    parser.add_argument("--demo", action="store_true", help="serve drawn leaves, apart from your library")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import logging

    from leafid.api.server import bind, exit_on_sigterm, serve
    from leafid.core.settings import load_settings
    from leafid.service.access import make_first_token, token_file
    from leafid.service.runtime import running_service

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("app", "leafid"):
        logging.getLogger(name).setLevel(logging.INFO)
    exit_on_sigterm()
    settings, sample = load_settings(workers=args.workers), Path("leaf.jpg")
    with bind(args.host, args.port) as listener:
        if args.demo:
            from leafid.demo.library import demo_settings

            settings, sample = demo_settings(settings)
        _say("Loading the library and warming the workers. The first start takes longer.")
        with running_service(settings) as service:
            token = make_first_token(service.database, settings)
            if token and sys.stderr.isatty():
                _say(f"The new admin token is {token}")
            if not settings.admin_token and token_file(settings).exists():
                _say(f"The admin token is in {token_file(settings)}")
            listener.listen()
            url = _url(args.host, listener.getsockname()[1])
            count = len(service.mirror.contents.references)
            what = "drawn demo leaves" if args.demo else "references"
            _say(f"Serving {count} {what} with the method {settings.method} at {url}")
            curl = f"curl -F {shlex.quote(f'image=@{sample}')} {url}/identify"
            _say(f"Try: {curl}" if count else "The library is empty. Fill it with `leafid import PATH`.")
            serve(service, listener)
    return 0


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
