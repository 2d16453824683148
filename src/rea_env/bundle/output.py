"""Writes a folder whole or not at all, readable only by its owner."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from rea_env.capture.evidence import invalid
from rea_env.errors import AccessDenied, InvalidRequest, ReaError, UnwritableOutput
from rea_env.progress import counted

_STAGING_PREFIX = ".rea-env-unfinished-"
# Larger files that are alike are stored once: each of Harbor's tasks carries the wheel and the recordings.
_SHARED_BYTES = 64 * 1024


def _staging_prefix(directory: Path) -> str:
    """Named for its target, so that the next export finds what a killed one left."""
    return f"{_STAGING_PREFIX}{zlib.crc32(os.fsencode(directory.absolute().name)):08x}-"


def require_vacant(directory: Path) -> None:
    try:
        entries = [entry.name for entry in directory.iterdir() if not entry.name.startswith(_STAGING_PREFIX)]
    except FileNotFoundError:
        if directory.is_symlink():
            raise _occupied(directory, "is a link to nothing") from None
        return
    except NotADirectoryError:
        raise _occupied(directory, "is a file, or lies beneath one") from None
    except OSError as error:
        raise _unwritable(directory, error) from error
    if entries:
        raise _occupied(directory, "is not empty")


def check_writable(directory: Path) -> None:
    """Refuse now, before long work, a directory that `write_folder` would refuse."""
    require_vacant(directory)
    nearest = next(each for each in (directory, *directory.absolute().parents) if each.exists())
    try:
        os.rmdir(tempfile.mkdtemp(prefix=_staging_prefix(directory), dir=nearest))
    except OSError as error:
        raise _unwritable(directory, error) from error


def write_folder(directory: Path, contents: Mapping[str, bytes]) -> None:
    """Files appear in the order of `contents`, so put last what makes the folder runnable.

    They are staged in a hidden folder. A new `directory` then appears by one rename. An existing one may be
    a mount point or someone's working directory, so it is kept and the entries move in.
    """
    require_vacant(directory)
    try:
        if directory.exists():
            _stage_and_publish(directory, directory, contents)
        else:
            directory.parent.mkdir(parents=True, exist_ok=True)
            _stage_and_publish(directory, directory.parent, contents)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            raise _occupied(directory, "was filled by something else meanwhile") from error
        raise _unwritable(directory, error) from error


def _stage_and_publish(directory: Path, near: Path, contents: Mapping[str, bytes]) -> None:
    prefix = _staging_prefix(directory)
    leftovers = list(near.glob(f"{prefix}*"))
    staging = Path(tempfile.mkdtemp(prefix=prefix, dir=near))
    try:
        for left in leftovers:
            # Moved first: should its export still be running, that one fails rather than publish a part.
            with suppress(OSError):
                shutil.rmtree(left.rename(staging / left.name))
        written: dict[bytes, Path] = {}
        for name, data in counted("writing", contents.items()):
            first = written.setdefault(data, staging / name) if len(data) > _SHARED_BYTES else staging / name
            _write_private(staging, PurePosixPath(name), data, first)
        if near == directory:
            require_vacant(directory)
            _move_in(staging, directory, [*dict.fromkeys(PurePosixPath(name).parts[0] for name in contents)])
        else:
            staging.rename(directory)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_private(root: Path, name: PurePosixPath, data: bytes, first: Path) -> None:
    """`first` is the file that had these bytes first."""
    for folder in reversed(name.parents[:-1]):
        (root / folder).mkdir(mode=0o700, exist_ok=True)
    if first != root / name:
        # Not every file system has links.
        with suppress(OSError):
            os.link(first, root / name)
            return
    with open(root / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if (root / name).read_bytes() != data:
        raise OSError(errno.EIO, f"{name} does not read back as it was written")


def _move_in(staging: Path, directory: Path, entries: list[str]) -> None:
    try:
        for entry in entries:
            (staging / entry).rename(directory / entry)
    except BaseException:
        for entry in reversed(entries):
            if not (staging / entry).exists():
                (directory / entry).rename(staging / entry)
        raise


def _occupied(directory: Path, problem: str) -> InvalidRequest:
    remedy = "Name a directory that is empty or does not exist yet."
    return invalid(["directory"], f"The directory {directory} {problem}", remedy)


def _unwritable(directory: Path, error: OSError) -> ReaError:
    kind = AccessDenied if isinstance(error, PermissionError) else UnwritableOutput
    return kind(
        f"Nothing could be written to {directory}: {error.strerror}",
        "Name a directory that you may write to, on a disk with free space.",
    )
