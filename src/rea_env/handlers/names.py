"""The names by which code and data files know a model's types."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote

from rea_env.handlers.routes import shape_of
from rea_env.model.types import EntityType
from rea_env.runtime.arguments import nearest
from rea_env.runtime.plans.rows import PARAMETER


def is_declared(entity_type: EntityType) -> bool:
    """Whether `app.table` made the type. A learned one is named by its path."""
    return entity_type.document is None and not entity_type.name.startswith("/")


class TableNames:
    """`/api/repos/{owner}/{repo}/issues` is also `issues` and `repos-issues`, where no other type is."""

    def __init__(self, types: Mapping[str, EntityType]) -> None:
        self._types = types
        learned = sorted(name for name in types if name.startswith("/"))
        endings = {name: _endings(name) for name in learned}
        counts = Counter(ending for each in endings.values() for ending in each)
        counts.update(types.keys())
        self._named = {shape_of(name): name for name in learned}
        self._named |= {each.document.path: name for name, each in types.items() if each.document}
        #: The stem of each table's data file, by type.
        self.stems = {name: name for name, each in types.items() if is_declared(each)}
        for name, each in endings.items():
            unique = [ending for ending in each if counts[ending] == 1]
            stem = unique[0] if unique else f"learned-{each[-1]}"
            while stem in self._named:
                stem += "_"
            self.stems[name] = stem
            self._named |= dict.fromkeys([*unique, stem], name)
        self._named |= {name: name for name in types}

    def find(self, name: str) -> EntityType | None:
        found = self._named.get(name) or self._named.get(shape_of(name))
        return None if found is None else self._types[found]

    def find_collection(self, path: str) -> tuple[EntityType, list[str]] | None:
        """The type that a path such as `/repos/mira/atlas/issues` lists, and the path's parameters."""
        for name in sorted(self._types, key=lambda name: name.count("{")):
            pattern = "([^/]+)".join(map(re.escape, PARAMETER.split(name.rstrip("/"))))
            if self._types[name].home and (found := re.fullmatch(pattern, path.rstrip("/"))):
                return self._types[name], list(map(unquote, found.groups()))
        return None

    def advice(self, name: str) -> str:
        meant = nearest(name, [*self.stems, *self.stems.values()])
        return f"did you mean {meant!r}?" if meant else "declare it with app.table"


def _endings(template: str) -> list[str]:
    literals = (
        re.sub(r"[^A-Za-z0-9_]+", "-", part).strip("-") for part in PARAMETER.sub("", template).split("/")
    )
    words = [word.removesuffix("-json") for word in literals if word] or ["root"]
    return ["-".join(words[start:]) for start in reversed(range(len(words)))]
