"""`leafid serve`."""

import logging
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from leafid.cli.options import Workers

if TYPE_CHECKING:
    from leafid.service.runtime import Service


def serve(
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes a free one")] = 8000,
    workers: Workers = None,
    demo: Annotated[bool, Option("--demo", help="Serve drawn leaves, apart from your library")] = False,
) -> None:
    """Run the HTTP service."""
    from leafid.api import server
    from leafid.core.settings import load_settings

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("leafid").setLevel(logging.INFO)
    server.exit_on_sigterm()
    settings, sample = load_settings(workers=workers), Path("leaf.jpg")
    with server.bind(host, port) as listener:
        if demo:
            from leafid.demo.library import demo_settings

            settings, sample = demo_settings(settings)
        _say("Loading the library and warming the workers. The first start takes longer.")
        url = _url(host, listener.getsockname()[1])
        server.serve(settings, listener, partial(_announce, url=url, sample=sample, demo=demo))


def _announce(service: "Service", *, url: str, sample: Path, demo: bool) -> None:
    from leafid.service.access import make_first_token, token_file

    settings = service.settings
    token = make_first_token(service.database, settings)
    if token and sys.stderr.isatty():
        _say(f"The new admin token is {token}")
    if not settings.admin_token and token_file(settings).exists():
        _say(f"The admin token is in {token_file(settings)}")
    count = len(service.mirror.contents.references)
    what = "drawn demo leaves" if demo else "references"
    _say(f"Serving {count} {what} with the method {settings.method} at {url}")
    curl = f"curl -F {shlex.quote(f'image=@{sample}')} {url}/identify"
    _say(f"Try: {curl}" if count else "The library is empty. Fill it with `leafid import PATH`.")


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
