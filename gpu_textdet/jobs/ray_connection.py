"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from gpu_textdet.errors import InputError

LOCAL = "local"


@contextmanager
def connected_ray(address: str = LOCAL, **resources: Any) -> Iterator[Any]:
    """The `ray` module, connected. A connection that this process has already is used, and left open."""
    if (imported := sys.modules.get("ray")) and imported.is_initialized():
        yield imported
        return
    with ExitStack() as cleanup:
        cleanup.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        if address == LOCAL:
            cleanup.enter_context(_keeping_to_this_machine())
        import ray
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        cleanup.callback(ray.shutdown)
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR, **resources)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot use Ray at {address!r} (expected local, auto or HOST:PORT): {error}") from None
        if callable(on_sigterm) and signal.getsignal(signal.SIGTERM) is not on_sigterm:  # Ray has put its own there
            signal.signal(signal.SIGTERM, on_sigterm)
        yield ray


@contextmanager
def _keeping_to_this_machine() -> Iterator[None]:
    """Ray has no public switch for either of these.

    It would take the machine's network address rather than the loopback one. And its API server, which
    starts even without a dashboard or usage statistics, queries the clouds' metadata addresses.
    """
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),  # it applies to Linux too
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
