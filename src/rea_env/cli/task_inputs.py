"""What a user adds to the generation of tasks: the families in a folder's `tasks.py`, and pools of values."""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from rea_env import files
from rea_env.errors import Cancelled, InvalidRequest, ReaError
from rea_env.folder.code import failure_in, run_file
from rea_env.folder.problems import problem_at
from rea_env.jsonvalue import kind_of, leaves
from rea_env.lexicon import last_name, plain
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.generation.dice import Unfit, Unwanted
from rea_env.tasks.generation.families import Family, FamilyFailed
from rea_env.tasks.generation.values import Pools, pool_key


class Families:
    """Those of a folder whose names match `patterns`, or all of them. Faults name a line of `tasks.py`."""

    def __init__(self, folder: Path | None, patterns: Sequence[str]) -> None:
        self._path = (folder or Path()).absolute() / "tasks.py"
        defined = vars(run_file(self._path).module).values() if folder and self._path.exists() else ()
        found = list(dict.fromkeys(each for each in defined if isinstance(each, Family)))
        for pattern in patterns:
            if not any(fnmatchcase(each.name, pattern) for each in found):
                names = sample(quoted(each.name) for each in found)
                remedy = f"Choose from {names}." if found else "Write one in a folder's tasks.py."
                raise InvalidRequest(f"There is no task family {quoted(pattern)}", remedy)
        self.chosen = [one for one in found if any(fnmatchcase(one.name, each) for each in patterns or "*")]
        #: For each family, the line and the reason of each attempt that gave no task.
        self._misses: dict[Family, Counter[tuple[int, str]]] = {each: Counter() for each in self.chosen}
        self._fruitful: set[Family] = set()

    def note(self, family: Family, unfit: Unfit | None) -> None:
        if unfit is None or isinstance(unfit, Unwanted):
            self._fruitful.add(family)
        else:
            self._misses[family][self._line(family, unfit), str(unfit)] += 1

    def _line(self, family: Family, error: BaseException) -> int:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self._path) and frame.lineno]
        return lines[-1] if lines else family.function.__code__.co_firstlineno

    @contextmanager
    def running(self) -> Iterator[None]:
        """A family that raises, or that is tried in vain every time, is a fault in its file."""
        try:
            yield
        except FamilyFailed as failed:
            cause = failed.__cause__ or failed
            if isinstance(cause, Cancelled):
                raise cause from None
            if not isinstance(cause, ReaError):
                raise failure_in(self._path, cause) from cause
            raise problem_at(
                self._path, self._line(failed.family, cause), cause.message, cause.remedy
            ) from cause
        for family, misses in self._misses.items():
            if misses and family not in self._fruitful:
                # The furthest that an attempt got says more than a condition that often fails.
                first = family.function.__code__.co_firstlineno
                line, why = max(misses, key=lambda miss: (miss[0] == first, miss[0], misses[miss]))
                problem = f"{family.name} gave no task in {misses.total()} attempts: {why}"
                raise problem_at(self._path, line, problem, "Correct it, or choose others with --family.")


def read_pools(path: str | Path) -> Pools:
    pools = files.read_json(path, what="pools")
    remedy = 'Write lists of texts or numbers by field, as in {"city": ["Oslo"], "book.title": ["Dune"]}.'
    if type(pools) is not dict:
        raise InvalidRequest(f"The pools file {path} is not a JSON object", remedy)
    for name, pool in pools.items():
        if (
            type(pool) is not list
            or not pool
            or any(kind_of(each) not in ("string", "number") for each in pool)
        ):
            raise InvalidRequest(f"The pool {quoted(name)} in {path} is not a list of values", remedy)
    return pools


def unknown_pools(pools: Pools, world: World) -> list[str]:
    snapshot = Episode(world).state.snapshot
    known = {
        name
        for type_name, rows in snapshot.base.rows.items()
        for row in rows.values()
        for field in {plain(last_name(path)) for path, _ in leaves(row) if path}
        for name in ((field,), (plain(snapshot.model.types[type_name].noun), field))
    }
    return [name for name in pools if pool_key(name) not in known]
