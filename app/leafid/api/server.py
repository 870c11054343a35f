"""Serving the application with uvicorn."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits

from leafid.api.factory import create_app
from leafid.core.errors import SetupError
from leafid.core.settings import Settings
from leafid.service.runtime import Service

KEEP_ALIVE_SECONDS = 75  # longer than proxies keep theirs, or they would reuse a closing connection
REUSED_BLOCK_BYTES = 16_000_000


def bind(host: str, port: int) -> socket.socket:
    """Take the port before the slow parts of the start, so that a clash shows at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        # SO_REUSEADDR allows a quick restart. On Windows it would also take a port that is in use.
        sharing = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
        listener.setsockopt(socket.SOL_SOCKET, sharing, 1)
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


def stopping_seconds(settings: Settings) -> int:
    """How long the requests in flight get to finish."""
    return round(settings.upload_timeout + settings.job_timeout)


def serve(settings: Settings, listener: socket.socket, when_ready: Callable[[Service], None]) -> None:
    app = create_app(settings)
    config = uvicorn.Config(
        app,
        lifespan="off",  # entered below: in uvicorn's hands, a start ignores Ctrl-C and fails in a traceback
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,  # it would show query strings
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=stopping_seconds(settings),
    )

    async def run() -> None:
        async with app.router.lifespan_context(app):
            _tune_process()
            listener.listen()
            when_ready(app.state.service)
            await uvicorn.Server(config).serve([listener])

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.get_loop().run_until_complete(run())  # `runner.run` would hold back the first Ctrl-C


def _tune_process() -> None:
    threadpool_limits(1)  # BLAS threads would spin on the workers' cores
    # glibc maps each large block afresh, a page fault at a time, until it has seen a larger one freed.
    bytes(REUSED_BLOCK_BYTES)
    gc.freeze()  # a full collection over everything loaded so far would stall the event loop
