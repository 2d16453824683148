"""The cache's folder. Each file is named for its input and this release, and opens with its own digest."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from rea_env import files
from rea_env.cache import codec
from rea_env.errors import ReaError

_T = TypeVar("_T")

_VARIABLE = "REA_CACHE_DIR"
_SUFFIX = ".model"
_MOST_BYTES = 256 * 2**20


def remembered(content: str, make: Callable[[], _T]) -> _T:
    """What `make` gave before for this `content`, or gives now. A cache that fails costs only time."""
    if not os.environ.get(_VARIABLE):
        return make()
    folder = Path(os.environ[_VARIABLE])
    key = hashlib.sha256(_release() + content.encode()).hexdigest()
    path = folder / f"{key}{_SUFFIX}"
    with suppress(OSError, ValueError, TypeError, ImportError, AttributeError):
        seal, _, data = path.read_bytes().partition(b"\n")
        if seal == _seal(key, data):
            found: _T = codec.decode(data)
            return found
    made = make()
    with suppress(OSError, ReaError, TypeError, RecursionError):
        data = codec.encode(made)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write_atomically(path, _seal(key, data) + b"\n" + data)
        _drop_oldest(folder)
    return made


def _seal(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).hexdigest().encode()


@cache
def _release() -> bytes:
    """The digest of our own code, which an editable install changes under one version number."""
    digest = hashlib.sha256()
    for folder, inner, names in os.walk(os.path.dirname(files.__file__)):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.read())
    return digest.digest()


def _drop_oldest(folder: Path) -> None:
    total = 0
    entries = [(path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")]
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink(missing_ok=True)
