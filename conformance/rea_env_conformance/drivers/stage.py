"""What every driver with a server of its own sets up for a case: the service, and the case's files."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rea_env.limits import LIMITS
from rea_env.protocol.access import Access
from rea_env.protocol.service import Service
from rea_env_conformance import specimen
from rea_env_conformance.case import Case, Settings
from rea_env_conformance.patterns import Mismatch
from rea_env_conformance.templates import fill

OFFERS = frozenset({"own-server", "changes"})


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
    return Service(
        specimen.environment(replay_only, settings.answers).world,
        new_id=lambda: f"{next(numbers):032x}",
        access=access,
        limits=replace(LIMITS, **limits),
        tasks=specimen.tasks() if settings.tasks else None,
    )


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
