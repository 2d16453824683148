"""What every driver with a server of its own sets up for a case: the service, and the case's files."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rea_env.limits import LIMITS
from rea_env.protocol.access import Access
from rea_env.protocol.control import open_for_front
from rea_env.protocol.front import Front, names_for, share_of
from rea_env.protocol.messages import Response
from rea_env.protocol.service import Service
from rea_env_conformance import specimen
from rea_env_conformance.case import Case, Settings
from rea_env_conformance.patterns import Mismatch
from rea_env_conformance.templates import fill

OFFERS = frozenset({"own-server", "changes"})

_FIRST_WORKER_PORT = 9000


@dataclass(frozen=True)
class Stage:
    service: Service
    values: dict[str, str]


def make_service(settings: Settings, *, replay_only: bool = False, load_dir: str = "/data") -> Service:
    """The specimen's service. Its episodes are named in sequence, so that two runs give the same bytes."""
    access = Access.configure(
        loopback=settings.loopback,
        allowed_hosts=settings.allowed_hosts,
        control_token=settings.control_token,
        load_dir=load_dir,
        public_url=settings.public_url,
    )
    numbers = itertools.count(1)
    limits: dict[str, Any] = settings.limits
    limited = replace(LIMITS, **limits)
    make = partial(
        Service,
        specimen.environment(replay_only, settings.answers).world,
        access=access,
        tasks=specimen.tasks() if settings.tasks else None,
    )

    def new_id() -> str:
        return f"{next(numbers):032x}"

    workers = [
        make(new_id=names_for(number, new_id), limits=share_of(limited, number, settings.workers))
        for number in range(settings.workers)
    ]
    return make(new_id=new_id, limits=limited, front=_front_of(workers) if workers else None)


def _front_of(workers: list[Service]) -> Front:
    """Nothing listens at the workers' URLs: cases read a redirect, and never follow it."""
    urls = [f"http://127.0.0.1:{_FIRST_WORKER_PORT + number}" for number in range(len(workers))]

    def hand_over(number: int, body: bytes, receive: Callable[[Response | None], None]) -> None:
        worker = workers[number]
        receive(open_for_front(worker, body, worker.access.public_url or urls[number], now=0))

    front = Front(len(workers), hand_over)
    front.urls[:] = urls
    return front


@contextmanager
def staged(case: Case) -> Iterator[Stage]:
    """The server must hold no buffer by the end, when every connection has been closed."""
    with TemporaryDirectory() as folder:
        for name, file in case.files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if file.link is None:
                path.write_bytes(fill(file.text, {}, file.size).encode())
            else:
                path.symlink_to(file.link)
        service = make_service(case.server, replay_only="replay" in case.needs, load_dir=f"{folder}/data")
        yield Stage(service, {"folder": folder})
        if service.buffered_bytes:
            raise Mismatch(f"the server still counts {service.buffered_bytes} buffered bytes")
