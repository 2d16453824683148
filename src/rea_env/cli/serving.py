"""The work of `rea-env serve`. It is imported once signals are handled, since importing takes a while."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Any

import anyio
import click

from rea_env import files
from rea_env.api import Environment
from rea_env.cache.store import remembered
from rea_env.cli import options, output
from rea_env.cli.reloading import Reloader
from rea_env.errors import ConfigurationInvalid
from rea_env.limits import LIMITS
from rea_env.protocol.access import DEFAULT_LOAD_DIR, LOOPBACK_NAMES, Access
from rea_env.protocol.service import Service
from rea_env.runtime.world import World
from rea_env_transports import sockets
from rea_env_transports.loads import Loader
from rea_env_transports.log import Log
from rea_env_transports.stdio import own_streams, serve_stdio

_SIGNAL_POLL_SECONDS = 0.05


def serve(
    *,
    tasks: str | None,
    starts: str | None,
    user: str | None,
    reload: bool,
    host: str | None,
    port: int | None,
    stdio: bool,
    public_url: str | None,
    allow_origin: tuple[str, ...],
    local_links: bool,
    load_dir: str | None,
    max_episodes: int,
    max_state_bytes: int,
    ray: str | None,
    workers: int | None,
    **source: Any,
) -> int:
    """Serve until the end, and return the exit status."""
    log = Log(_setting("REA_LOG_LEVEL") or "info", output.printable if sys.stderr.isatty() else None)
    if ray is None and workers is not None:
        raise click.UsageError("--workers needs --ray.")
    if ray is not None and reload:
        raise click.UsageError("--reload serves from one process, so it cannot go with --ray.")
    log.capture()
    source |= {"tasks": tasks, "require_state": source["require_state"] or ray is not None}
    load = partial(_load, source, log)
    reloader = Reloader(_files_of(source), load, log) if reload else None
    if stdio:
        _check_stdio_flags(
            {"--host": host, "--port": port, "--public-url": public_url, "--tasks": tasks, "--ray": ray}
            | {"--allow-origin": allow_origin or None, "--local-links": local_links or None}
        )
        with own_streams() as streams:
            service = Service(load().world, new_id=sockets.new_id, user=user, on_fault=log.fault)
            log.write("info", "MCP transport listening", transport="stdio")
            serve_stdio(service, *streams, on_input=partial(reloader.catch_up, service) if reloader else None)
        return 0

    host = host or _setting("MCP_HOST") or "127.0.0.1"
    address = sockets.Address.resolve(host, _port_setting() if port is None else port)
    data_dir = _setting("REA_DATA_DIR")
    access = _access(
        host, address, load_dir or data_dir or DEFAULT_LOAD_DIR, public_url, allow_origin, local_links
    )
    if tasks is not None:
        access.require_trust()
    if ray is not None:
        from rea_env_transports.ray import session

        session.require_ray()
    limits = replace(
        LIMITS,
        episodes=max_episodes,
        total_state_bytes=max_state_bytes,
        connections=sockets.connection_limit(),
    )
    with ExitStack() as serving:
        if output.json_mode():
            # Standard output holds one document, whatever a handler prints, or Ray of a worker's death.
            serving.enter_context(redirect_stdout(serving.enter_context(log.as_stream())))
        environment = load()
        # What is loaded lives as long as the process, and the collector need not walk it again.
        gc.freeze()
        pool = None
        if ray is not None:
            serving.enter_context(session.joined(ray, loopback=address.loopback))
            from rea_env_transports.ray.pool import Pool
            from rea_env_transports.ray.recipe import Recipe
            from rea_env_transports.ray.worker import Settings

            settings = Settings(address, access, limits, data_dir, log)
            selection = {name: source[name] for name in ("origin", "include", "exclude")}
            pool = Pool(workers or os.cpu_count() or 1, Recipe.of(environment, selection), settings)
        service = Service(
            environment.world,
            new_id=sockets.new_id,
            access=access,
            limits=limits,
            tasks=environment.tasks,
            starts=None if starts is None else files.read_tasks(starts),
            user=user,
            front=pool.front if pool else None,
            on_fault=log.fault,
        )
        server = sockets.SocketServer(service, Loader(data_dir=data_dir))
        beside = pool.running() if pool else _running(reloader, service)
        url, status = _serve_until_signal(server, address, beside, environment.world, log)
    _report_stop(environment, url)
    return status


def _files_of(source: dict[str, Any]) -> list[str]:
    given = source["source"] if isinstance(source["source"], tuple) else (source["source"],)
    return [path for path in (*given, source["evidence"], source["state"], source["tasks"]) if path]


@asynccontextmanager
async def _running(reloader: Reloader | None, service: Service) -> AsyncIterator[None]:
    async with anyio.create_task_group() as tasks:
        if reloader is not None:
            tasks.start_soon(reloader.keep_up, service)
        yield
        tasks.cancel_scope.cancel()


def _setting(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def _invalid(name: str, problem: str, remedy: str) -> ConfigurationInvalid:
    return ConfigurationInvalid(f"{name} {problem}.", remedy, {"settings": [{"setting": name}]})


def _port_setting() -> int:
    text = _setting("MCP_PORT") or "0"
    if not (text.isascii() and text.isdigit() and float(text) <= 65535):
        raise _invalid("MCP_PORT", "is not a port", "Set it to a number from 0 to 65535, or unset it.")
    return int(text)


def _check_stdio_flags(flags: dict[str, object]) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise click.UsageError(f"{flag} needs HTTP, so it cannot go with --stdio.")


def _access(
    host: str,
    address: sockets.Address,
    load_dir: str,
    public_url: str | None,
    app_origins: tuple[str, ...],
    local_links: bool,
) -> Access:
    names = [name.strip() for name in os.environ.get("MCP_ALLOWED_HOSTS", "").split(",") if name.strip()]
    if address.loopback:
        names += [*LOOPBACK_NAMES, host, address.host]
    return Access.configure(
        loopback=address.loopback,
        allowed_hosts=names or ["*", *LOOPBACK_NAMES],
        control_token=os.environ.get("REA_CONTROL_TOKEN"),
        load_dir=load_dir,
        public_url=public_url,
        app_origins=app_origins,
        local_links=local_links,
    )


def _load(source: dict[str, Any], log: Log) -> Environment:
    name = os.environ.get("ENVIRONMENT_NAME")
    if name is not None and not name.strip():
        raise _invalid("ENVIRONMENT_NAME", "is blank", "Give it a name, or unset it.")
    environment = options.load_environment(**source, name=name and name.strip())
    world = environment.world
    if world.unavailable is not None:
        error = world.unavailable
        message = f"The state is unavailable, so recordings are replayed ({error.code}): {error.message}"
        log.write("warn", message, code=error.code, message=error.message)
    for warning in (*world.warnings, _credential_warning(environment)):
        if warning is not None:
            log.write("warn", warning)
    return environment


def _credential_warning(environment: Environment) -> str | None:
    def search() -> str | None:
        from rea_env.scrub.served import credential_warning

        return credential_warning(environment.capture, environment.manifest)

    return remembered(f"credentials {environment.manifest_evidence_id}", search)


def _serve_until_signal(
    server: sockets.SocketServer,
    address: sockets.Address,
    beside: AbstractAsyncContextManager[None],
    world: World,
    log: Log,
) -> tuple[str, int]:
    """The URL that was served, and the exit status."""
    listening = address.listen()
    url = sockets.Address(*listening.getsockname()[:2]).url + "/mcp"

    async def announce_and_wait() -> None:
        log.announce("MCP transport listening", transport="streamable-http", url=url)
        if not output.json_mode():
            source = "from its state" if world.mode == "state" else "by replay"
            output.say(f"Serving {world.name} {source}, with {len(world.catalog)} tools. Ctrl-C stops it.")
            output.next_step("rea-env", "tools", url)
        while not received:
            await anyio.sleep(_SIGNAL_POLL_SECONDS)

    async def main() -> None:
        async with beside:
            await server.serve(listening, announce_and_wait)

    # No event loop delivers signals on Windows. These handlers stay until the command ends, so that a
    # second signal does not cost the stopped document.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    with listening:
        sockets.run(main)
    return url, 128 + received[0]


def _report_stop(environment: Environment, url: str) -> None:
    world = environment.world
    document = {
        "status": "stopped",
        "url": url,
        "environment": world.name,
        "tools": len(world.catalog),
        "evidence_id": world.evidence_id,
        "manifest_evidence_id": environment.manifest_evidence_id,
        "state": world.state_status,
    }
    output.emit(document, lambda: output.say(f"Stopped {world.name}."))
