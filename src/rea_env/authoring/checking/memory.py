"""State that a folder's code keeps outside its tables, where episodes would share it."""

from __future__ import annotations

import functools
import itertools
import random
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from rea_env.handlers.app import App

_CACHED = type(functools.cache(len))
_SCALARS = (str, bytes, bytearray, int, float, type(None), itertools.count)


class Memory:
    """The module-level names of the files under `folder` that the handlers reach."""

    def __init__(self, folder: Path, handlers: Iterable[Any]) -> None:
        self._folder = folder
        #: Each module's globals, by its file.
        self.modules: dict[str, dict[str, Any]] = {}
        self._cached: set[CodeType] = set()
        #: What each cached function returned, with what that held at the time.
        self._results: list[tuple[CodeType, Any, object]] = []
        for handler in handlers:
            self._contents(handler, set())
        self._first = self._read()

    def changed(self) -> Iterator[tuple[str, str]]:
        """The file and name of each value that is no longer as it was at first."""
        names = [name for name, value in self._read().items() if self._first.get(name) != value]
        for code, result, first in self._results:
            if self._contents(result, set()) != first:
                names.append((code.co_filename, code.co_name))
        return iter(dict.fromkeys(names))

    @contextmanager
    def watching_caches(self) -> Iterator[None]:
        """A cache may fill, but a result must stay as it was before its first caller had it."""

        def note(frame: FrameType, event: str, result: Any) -> None:
            if event == "return" and frame.f_code in self._cached:
                self._results.append((frame.f_code, result, self._contents(result, set())))

        previous = sys.getprofile()
        sys.setprofile(note if self._cached else previous)
        try:
            yield
        finally:
            sys.setprofile(previous)

    def _read(self) -> dict[tuple[str, str], object]:
        read: dict[tuple[str, str], object] = {}
        # Reading one module may find another.
        for path in (paths := list(self.modules)):
            for name, value in list(self.modules[path].items()):
                if not name.startswith("__"):
                    read[path, name] = self._contents(value, set())
            paths += [one for one in self.modules if one not in paths]
        return read

    def _is_own(self, scope: dict[str, Any]) -> bool:
        path = scope.get("__file__")
        # A virtual environment may lie in the folder.
        own = (
            isinstance(path, str) and Path(path).is_relative_to(self._folder) and "site-packages" not in path
        )
        if own:
            self.modules.setdefault(str(path), scope)
        return own

    def _contents(self, value: Any, seen: set[int]) -> object:
        """All that a value holds, as something to compare. A library's objects are left out."""
        if isinstance(value, _SCALARS):
            return repr(value)
        if id(value) in seen:
            return None
        seen = seen | {id(value)}
        parts: Iterable[Any] = ()
        if isinstance(value, Mapping):
            parts = [*value.keys(), *value.values()]
        elif isinstance(value, list | tuple | set | frozenset | deque):
            parts = value
        elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
            return value.getstate()
        elif isinstance(value, ModuleType):
            self._is_own(vars(value))
        elif isinstance(value, FunctionType):
            if self._is_own(value.__globals__):
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                parts = [value.__defaults__, value.__kwdefaults__, vars(value), cells]
        elif isinstance(value, _CACHED):
            parts = [function := value.__wrapped__]
            if isinstance(function, FunctionType) and self._is_own(function.__globals__):
                self._cached.add(function.__code__)
        elif isinstance(value, SimpleNamespace | App) or self._is_own_class(
            value if isinstance(value, type) else type(value)
        ):
            parts = [
                {
                    name: one
                    for name, one in getattr(value, "__dict__", {}).items()
                    if name[:1] != "_" or name[-1:] != "_"
                }
            ]
        return [self._contents(part, seen) for part in parts]

    def _is_own_class(self, kind: type) -> bool:
        return any(scope.get("__name__") == kind.__module__ for scope in self.modules.values())
