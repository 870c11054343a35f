"""Serving the application with uvicorn."""

import gc
import signal
import socket
import sys

import uvicorn

from leafid.api.factory import create_app
from leafid.core.errors import SetupError
from leafid.service.runtime import Service

KEEP_ALIVE_SECONDS = 75  # longer than proxies keep theirs, or they would reuse a closing connection
REUSED_BLOCK_BYTES = 16_000_000


def bind(host: str, port: int) -> socket.socket:
    """Take the port before the slow parts of the start, so that a clash shows at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from None
    return listener


def exit_on_sigterm() -> None:
    """Leave through the `with` blocks. uvicorn passes the signal on once the last request is answered."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))


def serve(service: Service, listener: socket.socket) -> None:
    settings = service.settings
    config = uvicorn.Config(
        create_app(service),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,  # it would show query strings
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=round(settings.upload_timeout + settings.job_timeout),
    )
    # glibc maps each large block afresh, a page fault at a time, until it has seen a larger one freed.
    bytes(REUSED_BLOCK_BYTES)
    gc.freeze()  # a full collection over everything loaded so far would stall the event loop
    uvicorn.Server(config).run([listener])
