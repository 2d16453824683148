"""What stays the same for every call of one handler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rea_env.frozen import frozen
from rea_env.handlers.app import Handler
from rea_env.handlers.names import TableNames
from rea_env.manifest.routing import target_of
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.arguments import Binder
from rea_env.runtime.endpoints import Endpoint, Result
from rea_env.runtime.replay import Recording
from rea_env.runtime.shapes import Shape
from rea_env.runtime.state.live import LiveState


@frozen
class Surroundings:
    """What all of an app's handlers reach of their world."""

    origin: str
    strict: bool
    names: TableNames
    #: The function that `App.invalid` declared.
    invalid: Callable[..., Any] | None
    #: What the learned tool of the same request answers.
    answer_as_learned: Callable[[Handling, Sent, LiveState], Result]


class Handling(Endpoint):
    def __init__(
        self,
        around: Surroundings,
        handler: Handler,
        tool: Tool,
        binder: Binder,
        recordings: Sequence[Recording],
    ) -> None:
        super().__init__(tool, binder, recordings)
        self.around, self.handler = around, handler
        self.writes = not only_asks(tool)
        self.recorded_names = frozenset(
            name for one in binder.arguments for name in (one.key, *_members(one.shape))
        )

    def path(self, sent: Sent) -> str:
        if self.handler.route is not None:
            return self.handler.route.path(sent.get("path", {}))
        return target_of(self.tool, sent).partition("?")[0]


def _members(shape: Shape) -> Iterator[str]:
    """At any depth."""
    yield from shape.members
    for inner in filter(None, (*shape.members.values(), shape.element)):
        yield from _members(inner)
