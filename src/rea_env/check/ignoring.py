"""The values that a user has declared impossible to reproduce."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from rea_env.jsonvalue import Path

#: In place of a member: the order of a list's items.
ORDER = "@order"


class Ignored:
    """The patterns that apply to one tool's answers.

    `took` names a member or header at any depth, and `meta.took` one inside `meta`. `search:took` holds
    for one tool. Both parts may use `*`. `list_jobs:@order` lets that tool's lists come in any order.
    """

    def __init__(self, patterns: Iterable[str], tool: str | None) -> None:
        #: Each pattern with its member part. A member's own name may hold a colon, as `dc:title` does.
        self._members: list[tuple[str, str]] = []
        for pattern in patterns:
            tools, colon, member = pattern.partition(":")
            self._members.append((pattern, pattern))
            if colon and fnmatchcase(tool or "", tools):
                self._members.append((pattern, member))
        #: The pattern that frees the order of lists.
        self.order = next((pattern for pattern, member in self._members if member == ORDER), None)

    def covering(self, path: Path) -> str | None:
        """The first pattern that names the member at the end of `path`."""
        if not self._members:
            return None
        names = [step for step in path if isinstance(step, str)]
        for pattern, member in self._members:
            if member == names[-1] or fnmatchcase(".".join(names[-1 - member.count(".") :]), member):
                return pattern
        return None
