"""The wire to a live application: one origin, bounded answers, and the user's sign-in and reset commands."""

from __future__ import annotations

import asyncio
import base64
import re
import subprocess
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path

import httpx

from rea_env.capture.bodies import parse_response_json
from rea_env.capture.exchange import Exchange
from rea_env.capture.redaction import is_credential_header
from rea_env.check import target_of
from rea_env.conventions.request import encoded_body
from rea_env.explore.header_lines import header_of
from rea_env.explore.health import Stopped
from rea_env.explore.instance import Unanswered
from rea_env.limits import MIB
from rea_env.scrub.shapes import is_token

ANSWER_BYTES = 8 * MIB
ANSWER_SECONDS = 30.0
_AUTH_SECONDS = 120
_RESET_SECONDS = 1800
_SHORTEST_SECRET = 8

#: A shell command, and the directory to run it in if not the current one.
Command = tuple[str, Path | None]


class HttpWire:
    """Requests and answers name the recorded origin, whatever `url` the application has now."""

    def __init__(
        self,
        url: str,
        *,
        headers: Sequence[tuple[str, str]] = (),
        auth: Command | None = None,
        reset: Command | None = None,
    ) -> None:
        self._url = url
        self._given = dict(headers)
        self._credentials = self._given
        self._auth, self._reset = auth, reset
        # A bare transport follows no redirect, keeps no cookie and uses no proxy.
        self._transport = httpx.AsyncHTTPTransport()
        # Always the standard loop, since uvloop can swallow a Ctrl-C that comes during a read.
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        #: Every credential that was sent, for the scrubber to look for.
        self.secrets: set[str] = set()
        self._note_secrets()

    now = staticmethod(time.time)
    sleep = staticmethod(time.sleep)

    def close(self) -> None:
        self._runner.run(self._transport.aclose())
        self._runner.close()

    def send(self, request: Exchange) -> Exchange:
        label, data = encoded_body(request)
        data = data.replace(f"{request.origin}/".encode(), f"{self._url}/".encode())
        headers = {name: one.replace(request.origin, self._url) for name, one in request.request_headers}
        headers |= {"content-type": label} if label else {}
        headers |= {"user-agent": "rea-env", "accept-encoding": "identity", **self._credentials}
        started = time.time()
        try:
            outgoing = httpx.Request(
                request.method,
                self._url + target_of(request),
                headers={name.encode(): one.encode() for name, one in headers.items()},
                content=data,
            )
            response, body = self._runner.run(self._exchange(outgoing))
        except TimeoutError:
            raise Unanswered(f"no whole answer came within {ANSWER_SECONDS:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            # The error's own text may quote a header.
            raise Unanswered(f"{self._url} does not answer ({type(error).__name__})") from None
        for slash in ("/", r"\/"):
            live, recorded = (one.replace("/", slash).encode() for one in (self._url, request.origin))
            body = body.replace(live, recorded)
        content_type = response.headers.get("content-type")
        return replace(
            request,
            started=started,
            ended=time.time(),
            status=response.status_code,
            content_type=content_type,
            response_headers=tuple(
                (name, one.replace(self._url, request.origin))
                for name, one in response.headers.multi_items()
                if not is_credential_header(name) and name not in ("content-length", "transfer-encoding")
            ),
            response_bytes=body,
            response_json=parse_response_json(content_type, body),
        )

    async def _exchange(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        body = bytearray()
        async with asyncio.timeout(ANSWER_SECONDS):
            async with aclosing(await self._transport.handle_async_request(request)) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > ANSWER_BYTES:
                        raise Unanswered(f"an answer is larger than {ANSWER_BYTES // MIB} MiB")
        response.headers.pop("content-encoding", None)
        return response, bytes(body)

    def sign_in(self) -> bool:
        if self._auth is None:
            return False
        lines = self._run(self._auth, "--auth", _AUTH_SECONDS, subprocess.PIPE).splitlines()
        headers = [header_of(line) for line in lines if line.strip()]
        if not headers or None in headers:
            raise Stopped(
                "The --auth command printed something other than header lines",
                "Make it print only lines such as `Authorization: Bearer ...`.",
            )
        self._credentials = {**self._given, **dict(filter(None, headers))}
        self._note_secrets()
        return True

    def reset(self) -> None:
        assert self._reset is not None
        # Not a pipe, which a server that the command restarts would hold open.
        self._run(self._reset, "--reset", _RESET_SECONDS, subprocess.DEVNULL)
        # That server has also dropped our connections.
        self._runner.run(self._transport.aclose())

    def _run(self, command: Command, flag: str, seconds: int, output: int) -> str:
        """Neither the command nor its output is ever shown, since both may hold a password."""
        try:
            done = subprocess.run(
                command[0],
                shell=True,
                cwd=command[1],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=seconds,
                encoding="utf-8-sig",
                errors="replace",
            )
        except subprocess.TimeoutExpired:
            raise Stopped(
                f"The {flag} command did not end within {seconds} s", "Make it end sooner."
            ) from None
        if done.returncode:
            raise Stopped(
                f"The {flag} command failed with status {done.returncode}", "Run it by hand to see why."
            )
        return done.stdout or ""

    def _note_secrets(self) -> None:
        for name, value in self._credentials.items():
            parts = [part.strip('"') for part in re.split(r"[\s;,]+|=(?=[^=;\s])", value)]
            if value.lower().startswith("basic "):
                with suppress(ValueError):
                    parts.append(base64.b64decode(parts[-1]).decode().partition(":")[2])
            plain = is_credential_header(name) and name != "cookie"
            self.secrets |= {
                part for part in parts if len(part) >= _SHORTEST_SECRET and (plain or is_token(part))
            }
