"""Reading and writing files, with errors that name the cause and the remedy."""

from __future__ import annotations

import errno
import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rea_env.capture import read
from rea_env.capture.compression import TooLarge
from rea_env.capture.container import ReadAttachment
from rea_env.capture.evidence import authenticate, invalid
from rea_env.capture.exchange import Capture
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.large import read_large
from rea_env.capture.text import decode_text, parse_file_text
from rea_env.errors import AccessDenied, InvalidRequest, ResourceConstraint, UnwritableOutput
from rea_env.jsonvalue import Json, JsonError
from rea_env.limits import LIMITS, MIB

if TYPE_CHECKING:
    from rea_env.tasks.format import Task

FilePath: TypeAlias = str | os.PathLike[str]

#: Evidence holds a base64 body twice, and notes every number, so it outgrows its capture.
EVIDENCE_BYTES = 3 * LIMITS.capture_bytes
_LARGE_CAPTURE_BYTES = 16 * MIB


@contextmanager
def within_memory(path: FilePath) -> Iterator[None]:
    """Turn running out of memory while working on a file into a refusal."""
    try:
        yield
    except MemoryError as error:
        raise ResourceConstraint(
            f"{os.fspath(path)} is too large for the memory that this process may use",
            "Allow the process more memory, or record a shorter session.",
        ) from error


def _read_within(path: FilePath, limit: int) -> bytes:
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size > limit:
            raise TooLarge
        if stat.S_ISREG(status.st_mode):
            return file.read()
        # A pipe or a device has no size, and may have no end.
        data = bytearray()
        while chunk := file.read(MIB):
            data += chunk
            if len(data) > limit:
                raise TooLarge
        return bytes(data)


def read_bytes(path: FilePath, *, what: str, limit: int = LIMITS.capture_bytes) -> bytes:
    """A whole file of at most `limit` bytes. `what` names it in errors: "capture", "state"..."""
    named = f"The {what} file {os.fspath(path)}"
    try:
        with within_memory(path):
            return _read_within(path, limit)
    except TooLarge as error:
        message = f"{named} is too large: the limit is {limit / MIB:g} MiB"
        raise ResourceConstraint(message, "Use a smaller file.", {"max_bytes": limit}) from error
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise invalid([what], f"{named} does not exist", "Check the path.") from error
    except IsADirectoryError as error:
        raise invalid([what], f"{named} is a directory", "Name a file in it.") from error
    except PermissionError as error:
        raise AccessDenied(f"{named} cannot be read: permission denied", "Check its permissions.") from error
    except OSError as error:
        raise InvalidRequest(f"{named} cannot be read: {error.strerror}", "Check the path.") from error


def parse_json(data: bytes, *, what: str, path: FilePath, depth: int = LIMITS.json_depth) -> Json:
    """The JSON in a file's bytes, in any usual text encoding."""
    try:
        with within_memory(path):
            text = decode_text(data)
            return parse_file_text(text, depth=depth)
    except JsonError as error:
        problem = f"is not valid JSON: {error}" if text.strip() else "is empty"
        message = f"The {what} file {os.fspath(path)} {problem}"
        raise invalid([what], message, "Correct it, or make it again.", "invalid_format") from error


def read_json(path: FilePath, *, what: str, limit: int = LIMITS.capture_bytes) -> Json:
    return parse_json(read_bytes(path, what=what, limit=limit), what=what, path=path)


def write_atomically(path: FilePath, data: bytes, *, mode: int = 0o600) -> None:
    """Replace the file whole, or leave it as it was. `mode` is subject to the umask."""
    with _writing(path):
        if _is_special(path):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data, mode)


def check_writable(path: FilePath) -> None:
    """Refuse now, before long work, a path that `write_atomically` would refuse."""
    with _writing(path):
        if os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not _is_special(path):
            probe = _unfinished(Path(os.path.realpath(path)))
            probe.touch()
            probe.unlink(missing_ok=True)


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnwritableOutput(
            f"{os.fspath(path)} cannot be written: {error.strerror}",
            "Name a file in a folder that exists, is writable and has room.",
        ) from error


def _is_special(path: FilePath) -> bool:
    """A device or a pipe, such as /dev/stdout, must be written and not replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _unfinished(target: Path, writer: str | None = None) -> Path:
    """Named for its target, so that the next writer finds what a killed one left."""
    return target.with_name(
        f".{zlib.crc32(os.fsencode(target.name)):08x}-{writer or os.urandom(4).hex()}.partial"
    )


def _replace(target: Path, data: bytes, mode: int) -> None:
    for left in target.parent.glob(_unfinished(target, "*").name):
        with suppress(OSError):
            left.unlink()
    while True:
        partial = _unfinished(target)
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            # It is gone if another writer of the same target has just taken it for a leftover.
            with suppress(FileNotFoundError):
                os.replace(partial, target)
                return
        finally:
            with suppress(OSError):
                partial.unlink()


def attachments_beside(path: FilePath) -> ReadAttachment:
    """Reads the body files that a HAR names. It is untrusted: only visible files beneath its folder."""
    folder = Path(os.path.realpath(Path(path).parent))

    def read_attachment(name: str, limit: int) -> bytes | None:
        try:
            file = Path(os.path.realpath(folder / name))
            if any(part.startswith(".") for part in file.relative_to(folder).parts) or not file.is_file():
                return None
            return _read_within(file, limit)
        except TooLarge:
            raise
        except (OSError, ValueError):
            return None

    return read_attachment


def inspect_capture(
    path: FilePath, *, records: Sequence[int] = (), sensitive_values: Sequence[str] = ()
) -> dict[str, Json]:
    """The Evidence of a HAR in any wrapper. A file that is Evidence already is authenticated."""
    with within_memory(path):
        return inspect_bytes(
            read_bytes(path, what="capture"),
            Path(path).name,
            beside=attachments_beside(path),
            records=records,
            sensitive_values=sensitive_values,
        )


def parse_evidence(data: bytes, role: str, path: FilePath) -> dict[str, Json]:
    """The authenticated Evidence in a file's bytes. `role` is "evidence" or "manifest"."""
    with within_memory(path):
        return authenticate(parse_json(data, what=role, path=path), role)


def read_evidence(path: FilePath, role: str = "evidence") -> dict[str, Json]:
    return parse_evidence(read_bytes(path, what=role, limit=EVIDENCE_BYTES), role, path)


def read_capture(path: FilePath) -> Capture:
    """The exchanges in a HAR or in capture Evidence."""
    with within_memory(path):
        return _read_large_capture(path) or read.read_capture(inspect_capture(path))


def _read_large_capture(path: FilePath) -> Capture | None:
    def chunks() -> Iterator[bytes]:
        with open(path, "rb") as file:
            yield from iter(lambda: file.read(MIB), b"")

    # Reading the file whole names whatever is wrong with it.
    with suppress(OSError, ValueError):
        if _LARGE_CAPTURE_BYTES < os.path.getsize(path) <= LIMITS.capture_bytes:
            return read_large(chunks, Path(path).name, attachments_beside(path))
    return None


def read_tasks(path: FilePath) -> dict[str, Task]:
    """The tasks of a file by id, in file order, with the worlds that lie beside it."""
    from rea_env.tasks import reading

    def read_world(name: str) -> bytes:
        return read_bytes(Path(path).parent / name, what="world", limit=LIMITS.state_bytes)

    with within_memory(path):
        return reading.read_tasks(read_bytes(path, what="task"), os.fspath(path), read_world)
