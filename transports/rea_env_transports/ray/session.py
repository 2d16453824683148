"""Joining a Ray cluster, or starting one on this machine."""

from __future__ import annotations

import importlib.util
import logging
import os
import signal
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from rea_env.errors import ConfigurationInvalid, ResourceConstraint

#: Ray's word for a new cluster of one node.
LOCAL = "local"

_REACH_SECONDS = 5
_STDERR = 2
_REMEDY = "Give --ray the HOST:PORT that `ray start` printed, on a node of that cluster, or no address."
# Ray reads this as it is imported. It keeps a new cluster on loopback.
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Even without statistics Ray asks the clouds' metadata services where it runs. A proxy that has no host
# fails those requests before they are sent.
NO_TELEMETRY = {"RAY_USAGE_STATS_ENABLED": "0", "http_proxy": "http://", "no_proxy": "localhost"}


def require_ray() -> None:
    if importlib.util.find_spec("ray") is None:
        raise ConfigurationInvalid("--ray needs Ray, which is not installed.", "Install rea-env[ray].")


@contextmanager
def joined(address: str, *, loopback: bool) -> Iterator[None]:
    """Be a driver of the cluster at `address`. Our actors end with this, and so does a new cluster."""
    local = address == LOCAL
    if not local:
        _check_reachable(address)
    settings = NO_TELEMETRY | (LOOPBACK if local and loopback else {})
    on_termination = signal.getsignal(signal.SIGTERM)
    with ExitStack() as afterwards:
        try:
            with _environment(settings), _silenced():
                import ray

                afterwards.callback(ray.shutdown)
                extras = {"include_dashboard": False} if local else {}
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, **extras)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            remedy = (
                "Try again, or start it with `ray start --head` and give its address." if local else _REMEDY
            )
            raise ResourceConstraint(f"Ray could not be joined or started: {cause}", remedy) from error
        # Ray has put its own in place, which exits without a word.
        signal.signal(signal.SIGTERM, on_termination)
        yield


def _check_reachable(address: str) -> None:
    """Ray would go on trying for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.removeprefix("ray://").strip("[]"), int(port)), _REACH_SECONDS).close()
    except (OSError, ValueError, OverflowError) as error:
        raise ResourceConstraint(f"No Ray cluster answers at {address!r}.", _REMEDY) from error


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(earlier)


@contextmanager
def _silenced() -> Iterator[None]:
    """Ray's C++ half writes to standard error, which is our log."""
    log = os.dup(_STDERR)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
    try:
        yield
    finally:
        os.dup2(log, _STDERR)
        os.close(log)
