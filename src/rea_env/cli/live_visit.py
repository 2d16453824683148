"""One visit to a live instance, as `explore`, `check`, `send` and `tasks check` make it."""

from __future__ import annotations

import signal
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import click
import tomli_w

from rea_env import files
from rea_env.capture.exchange import Exchange
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.capture.text import decode_text
from rea_env.capture.timelines import entry_of
from rea_env.cli import output
from rea_env.cli.live import RATE, Flags, confirm_host, origin_of
from rea_env.errors import Cancelled, InvalidRequest, ReaError
from rea_env.explore.health import Stopped
from rea_env.explore.instance import Instance
from rea_env.explore.openapi import add_described, request_for
from rea_env.explore.routes import Routes
from rea_env.explore.safety import Guard, names_a_method
from rea_env.explore.session import Session
from rea_env.folder.folder import Folder
from rea_env.folder.recordings import RECORDINGS
from rea_env.folder.settings import Live
from rea_env.jsonvalue import Json
from rea_env.manifest.tools import Manifest
from rea_env.record.har import har_of, transaction_of
from rea_env.scrub.capture import scrub_har
from rea_env_transports.live import HttpWire

#: Any other header may be a credential.
PLAIN_HEADERS = {"accept", "connection", "content-type", "if-match", "if-none-match", "prefer"}


class Visit:
    """A folder and the live application that it copies. Making one contacts nothing."""

    def __init__(self, folder: Folder, manifest: Manifest, flags: Flags, *, budget: int, seed: int) -> None:
        settings = folder.settings.live
        if not (flags.url or settings.url):
            raise click.UsageError(
                "Name the running application with --live URL, or under [live] in the settings."
            )
        self.url = origin_of(flags.url or settings.url)
        if settings.url and origin_of(settings.url) != self.url:
            # One instance's credentials are not for another, and its reset would restore the wrong one.
            settings = Live(rate=settings.rate, budget=settings.budget)
        if flags.user is not None and flags.user not in folder.users:
            raise InvalidRequest(f"The folder has no user {flags.user}", "Name one of the settings' [users].")
        if any(names_a_method(name) for name, _ in flags.headers):
            raise click.UsageError("A --header may not override the method, with or without --writes.")
        self.folder, self.flags = folder, confirm_host(self.url, flags)
        self.seed = seed if flags.seed is None else flags.seed
        self.rate = flags.rate or (settings.rate if settings.rate > 0 else RATE)
        self.user = flags.user or next(iter(folder.users), None)
        self._origin = manifest.origin
        self._settings = settings

        def command(given: str | None, set_: str) -> tuple[str, Path | None] | None:
            """A command in the settings runs in the folder, wherever the user stands."""
            return (given, None) if given else (set_, folder.path) if set_ else None

        reset = command(flags.reset, settings.reset)
        self._wire = HttpWire(
            self.url, headers=flags.headers, auth=command(flags.auth, settings.auth), reset=reset
        )
        anonymous = not (flags.auth or settings.auth) and all(
            name in PLAIN_HEADERS for name, _ in flags.headers
        )
        routes = Routes(manifest, folder.capture)
        self.instance = Instance(
            self._wire,
            Guard(routes, writes=flags.writes, anonymous=anonymous),
            budget=flags.budget or settings.budget or budget,
            rate=self.rate,
            resettable=reset is not None,
            progress=self._show_progress,
        )
        self.session = Session(routes, self.instance, self.seed, self.user)
        self._step = ""
        #: What ended the visit early.
        self.failure: ReaError | None = None
        self.saved: list[Path] = []
        self._tip: str | None = None
        #: The path on the application of a description that has yet to be fetched.
        self._openapi = ""
        if flags.openapi:
            self._describe(Path(flags.openapi), flags.openapi)

    def describe_as_set(self) -> None:
        """Use the settings' description. Only `explore` does, as it adds routes that the copy lacks."""
        if (name := self._settings.openapi) and not self.flags.openapi:
            self._describe(self.folder.path / name, name)

    def _describe(self, file: Path, name: str) -> None:
        if file.is_file():
            add_described(self.session.routes, files.read_bytes(file, what="OpenAPI"), self._origin, name)
        else:
            self._openapi = name

    @contextmanager
    def running(self) -> Iterator[None]:
        """Work on the instance. Whatever ends it early is kept in `failure`, so that the caller can save."""
        # A closed terminal sends SIGHUP, which `nohup` has set to be ignored.
        previous = {
            number: signal.signal(number, signal.default_int_handler)
            for number in (signal.SIGTERM, signal.SIGHUP)
            if signal.getsignal(number) != signal.SIG_IGN
        }
        try:
            if self._openapi:
                add_described(self.session.routes, self._fetch(self._openapi), self._origin, self._openapi)
            yield
        except Stopped as error:
            self.failure = error
        except KeyboardInterrupt:
            self.failure = Cancelled("The command was interrupted", "Run it again to go on.")
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
            self._wire.close()
            if sys.stderr.isatty():
                print("\x1b[2K", end="", file=sys.stderr, flush=True)
        for warning in self.session.warnings:
            output.warn(warning)

    def _fetch(self, target: str) -> bytes:
        path = target.removeprefix(self.url)
        if not path.startswith("/"):
            raise InvalidRequest(
                f"--openapi {target} is no file", "Name a file, or a path on the live application."
            )
        answer = self.instance.send(request_for(self._origin, path))
        self.session.discard(answer)
        if not answer.succeeded:
            raise InvalidRequest(
                f"--openapi {target} is no file, and as a path it gets {answer.status or 'no answer'}",
                "Check the path.",
            )
        return answer.response_bytes or b""

    def _show_progress(self, step: str, calls: int) -> None:
        line = f"[{calls}/{self.instance.budget} calls] {step}"
        if sys.stderr.isatty():
            print(f"\x1b[2K{line}", end="\r", file=sys.stderr, flush=True)
        elif step != self._step:
            print(line, file=sys.stderr, flush=True)
        self._step = step

    def _har(self, exchanges: Sequence[Exchange], name: str) -> bytes:
        har = har_of(map(transaction_of, exchanges))
        for entry in har["log"]["entries"] if self.user else ():
            entry["_user"] = self.user
        return scrub_har(har, name, sorted(self._wire.secrets)).data

    def as_recorded(self, exchanges: Sequence[Exchange]) -> Sequence[Exchange]:
        """The calls as they would be read back from a recording: scrubbed, and numbered from 0."""
        return read_capture(inspect_bytes(self._har(exchanges, "live.har"), "live.har")).exchanges

    def save(self, stem: str, exchanges: Sequence[Exchange]) -> Path:
        """Add a recording to the folder, and if it continues another, say so in the settings."""
        directory = self.folder.path / RECORDINGS
        directory.mkdir(exist_ok=True)
        path = next(one for n in count(1) if not (one := directory / f"{stem}-{n}.har").exists())
        files.write_atomically(path, self._har(exchanges, path.name))
        if self.session.continued:
            try:
                self._continue(path.name)
            except ReaError:
                path.unlink()
                raise
        self.saved.append(path)
        return path

    def _continue(self, name: str) -> None:
        folder = self.folder
        if self._tip is None:
            base = entry_of(folder.capture, self.session.continued[-1].ordinal)[0]
            self._tip = next((one for one in folder.recordings if Path(one).name == base), base)
            followers = {about.continues: one for one, about in folder.settings.recordings.items()}
            while self._tip in followers:
                self._tip = followers[self._tip]
        path = folder.settings_file.path
        text = decode_text(files.read_bytes(path, what="settings"))
        table = tomli_w.dumps({"recordings": {name: {"continues": self._tip}}})
        try:
            tomllib.loads(f"{text}\n{table}")
        except tomllib.TOMLDecodeError as error:
            problem = "is written so that no recording can be added to it"
            raise folder.settings_file.problem(
                ("recordings",), problem, "Write it as a [recordings] table."
            ) from error
        files.write_atomically(path, f"{text}\n{table}".encode(), mode=0o666)
        self._tip = name

    def plan(self, steps: Sequence[str]) -> None:
        """Print what `--dry-run` asks for."""
        guard, instance = self.instance.guard, self.instance
        routes = [
            {
                "route": str(route),
                "effect": "write" if guard.changes(route) else "read",
                "barred": guard.bars(route),
            }
            for route in self.session.routes
        ]
        document: dict[str, Json] = {
            "status": "planned",
            "live": self.url,
            "budget": instance.budget,
            "rate": self.rate,
            "resets": instance.resettable,
            "steps": list(steps),
            "routes": routes,
        }

        def show() -> None:
            rows = [
                (one["route"], f"not sent: {one['barred']}" if one["barred"] else one["effect"])
                for one in routes
            ]
            output.table(["Route", "Sent as"], rows)
            output.say()
            output.say(f"At most {instance.budget} calls to {self.url}, {self.rate:g} a second:")
            for number, step in enumerate(steps, 1):
                output.say(f"{number:>3}. {step}")

        output.emit(document, show)

    def finish(self) -> None:
        """Raise what ended the visit early, with what was kept and what was left behind."""
        if (failure := self.failure) is None:
            return
        kept = f" What was gathered is in {self.saved[0].parent}." if self.saved else ""
        left = " The application's data has been changed." * self.session.written
        details = {"recordings": list(map(str, self.saved)), "calls": self.instance.calls}
        error = type(failure)(failure.message, failure.remedy + kept + left, details)
        if isinstance(error, Cancelled):
            output.report_failure(error, {"error": "Application workflow failed", **error.document()})
            raise SystemExit(130)
        raise error
